import contextlib
import json
import os
import re
from dataclasses import dataclass

import pytest
from convener.apps.cli.main import run
from convener.services.llm import gate
from hypothesis import HealthCheck, settings

from scripted import Script
from scripted_server import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own home, and reaches neither a real service nor, unasked, the embedded model."""
    before = dict(os.environ)
    for name in before:
        if re.match("OPENAI_|CONVENER_|QDRANT_|LANGSMITH_|LANGCHAIN_|SEARX_|NO_COLOR|FORCE_COLOR", name):
            del os.environ[name]
        if re.match("ANTHROPIC_|GOOGLE_|GEMINI_|OLLAMA_", name):
            del os.environ[name]
    os.environ |= {"CONVENER_HOME": str(tmp_path / "home"), "CONVENER_MODEL": "none"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gate, "BACK_OFF", lambda state: 0.0)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def small(isolated):
    """Every model gets the simpler work of the embedded one."""
    os.environ["CONVENER_SMALL"] = "1"


@pytest.fixture
def serve():
    """Start a scripted server, and point the settings at it."""
    with contextlib.ExitStack() as servers:

        def start(script=None, **options):
            server = servers.enter_context(Server(script or Script(), **options))
            os.environ |= server.env
            return server

        yield start


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    def command(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return command
