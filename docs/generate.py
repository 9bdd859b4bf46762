"""Write the command reference and the graphs' diagrams from the code: python docs/generate.py"""

import re
from collections import Counter
from pathlib import Path
from typing import get_args

import typer.main
from convener.apps.cli.commands import app
from convener.graphs import build_extract, build_panel, build_tasks

HERE = Path(__file__).parent
OPENING = """# Commands

`docs/generate.py` writes this page from the argument parser. `RUN` is a run's id, a unique prefix of one, or `last`."""


def leaves(command, name):
    if not hasattr(command, "commands"):
        yield name, command
    for part, below in getattr(command, "commands", {}).items():
        yield from leaves(below, f"{name} {part}")


def flags(command):
    """The first name and the line of each flag."""
    for option in command.params:
        if option.param_type_name == "option":
            choices = "|".join(c for c in get_args(option.type_descriptor.annotation) if isinstance(c, str))
            spelled = "/".join(option.opts + option.secondary_opts)
            usage = f"{spelled} {option.metavar or choices}".strip()
            yield option.opts[0], f"- `{usage}`: {option.help}" + " Required." * option.required


def arguments(command):
    for argument in command.params:
        if argument.param_type_name == "argument":
            name = argument.metavar or argument.name.upper()
            yield name if argument.required else f"[{name}]"


def reference():
    commands = dict(leaves(typer.main.get_command(app), "convener"))
    shared = {}
    for (flag, line), uses in Counter(f for each in commands.values() for f in flags(each)).most_common():
        if uses > 1:
            shared.setdefault(flag, line)
    parts = [OPENING]
    for name, command in commands.items():
        common = [f"`{flag}`" for flag, line in flags(command) if shared.get(flag) == line]
        parts += [
            f"## `{' '.join([name, *arguments(command)])}`",
            command.help.partition("\n\n")[0],
            "\n".join(line for flag, line in flags(command) if shared.get(flag) != line),
            f"[Shared flags](#shared-flags): {', '.join(common)}." * bool(common),
        ]
    parts += ["## Shared flags", "\n".join(line for _, line in sorted(shared.items()))]
    return "\n\n".join(filter(None, parts)) + "\n"


def with_diagrams(text):
    for graph in (build_panel(), build_tasks(), build_extract()):
        edges = "".join(
            f"    {e.source} {'-.->' if e.conditional else '-->'} {e.target}\n"
            for e in graph.get_graph().edges
        )
        opening = f"```mermaid\n---\ntitle: {graph.name}\n---\n"
        block = f"{opening}flowchart LR\n    __start__([start])\n    __end__([end])\n{edges}```"
        text, count = re.subn(rf"{opening}.*?```", block, text, flags=re.DOTALL)
        assert count == 1, f"There is no diagram of {graph.name} to redraw."
    return text


def pages():
    architecture = HERE / "architecture.md"
    return {HERE / "commands.md": reference(), architecture: with_diagrams(architecture.read_text("utf-8"))}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
