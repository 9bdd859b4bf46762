"""The command that installs a missing extra."""

import shlex
import sys

import pytest
from convener.services import extras

REQUIRES = [
    "rich>=15",
    'ddgs>=9.16; extra == "web"',
    'adapters[all]<1,>=0.3; extra == "mcp"',
    'mcp<2; python_version >= "3.11" and extra == "mcp"',
]
PYTHON = "/my tools/bin/python"


@pytest.mark.parametrize(
    ("has_pip", "start"),
    [(False, ["uv", "pip", "install", "--python", PYTHON]), (True, [PYTHON, "-m", "pip", "install"])],
)
def test_the_command_installs_the_extra_into_this_environment(has_pip, start, monkeypatch):
    monkeypatch.setattr(extras, "requires", lambda name: REQUIRES)
    monkeypatch.setattr(extras, "find_spec", lambda name: has_pip)
    monkeypatch.setattr(sys, "executable", PYTHON)
    cause, command = str(extras.missing("mcp", "--mcp")).split(" Install it: ")
    assert cause == '--mcp needs the extra "mcp".'
    assert shlex.split(command) == [*start, "adapters[all]<1,>=0.3", "mcp<2"]
