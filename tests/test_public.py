"""What releases have promised is in public.json. Names may be added to it, and never taken out."""

import inspect
import json
from pathlib import Path

import typer.main
from convener import graphs
from convener.apps.cli.commands import app
from convener.services.llm.templates import variables_of

PROMISED = Path(__file__).with_name("public.json")


def commands(command, name):
    flags = [flag for option in command.params for flag in (*option.opts, *option.secondary_opts)]
    yield name, [flag for flag in flags if flag.startswith("-")]
    for part, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {part}")


def surface():
    found = {"convener.graphs": graphs.__all__, **dict(commands(typer.main.get_command(app), "convener"))}
    for kind in ("panel", "tasks", "extract"):
        build = getattr(graphs, f"build_{kind}")
        found[build.__name__] = inspect.signature(build).parameters
        found[f"{kind} input"] = build().get_input_jsonschema()["properties"]
        found[f"{kind} output"] = build().get_output_jsonschema()["properties"]
        prompts = variables_of(f"convener.nodes.{kind}")
        found |= {f"{kind} prompt {name}": variables for name, variables in prompts.items()}
    return {name: sorted(parts) for name, parts in found.items()}


def test_the_public_names_are_those_promised():
    assert surface() == json.loads(PROMISED.read_text("utf-8"))
