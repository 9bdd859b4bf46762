"""The command that installs a missing extra."""

import shlex
import sys
from importlib.metadata import PathDistribution

import pytest
from convener.services import extras

METADATA = """Name: convener
Requires-Dist: rich>=15
Requires-Dist: ddgs>=9.16; extra == "web"
Requires-Dist: adapters[all]<1,>=0.3; extra == "mcp"
Requires-Dist: mcp<2; python_version >= "3.11" and extra == "mcp"
"""
PYTHON = "/my tools/bin/python"


@pytest.mark.parametrize(
    ("installer", "start"),
    [("uv", ["uv", "pip", "install", "--python", PYTHON]), ("pip\n", [PYTHON, "-m", "pip", "install"])],
)
def test_the_command_installs_the_extra_into_this_environment(installer, start, tmp_path, monkeypatch):
    (tmp_path / "METADATA").write_text(METADATA)
    (tmp_path / "INSTALLER").write_text(installer)
    monkeypatch.setattr(extras, "distribution", lambda name: PathDistribution(tmp_path))
    monkeypatch.setattr(sys, "executable", PYTHON)
    cause, command = str(extras.missing("mcp", "--mcp")).split(" Install it: ")
    assert cause == '--mcp needs the extra "mcp".'
    assert shlex.split(command) == [*start, "adapters[all]<1,>=0.3", "mcp<2"]
