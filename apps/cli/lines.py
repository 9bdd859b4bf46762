"""A line of output. All text for the terminal passes through here, and stays text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from ...state.records import Claim, ToolCall
from ..views.wording import safe


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    indent: int = 0
    lead: str = ""  # stands before the text, in a style of its own
    lead_style: str = "bold"
    clipped: bool = False  # to one row of the screen

    def __str__(self) -> str:
        return "\n".join(" " * self.indent + row for row in safe(self.lead + self.text).split("\n"))

    def __rich__(self) -> RenderableType:
        text = Text.assemble((safe(self.lead), self.lead_style), (safe(self.text), self.style))
        if self.clipped:
            text.no_wrap, text.overflow = True, "ellipsis"
        return Padding(text, (0, 0, 0, self.indent), expand=False) if self.indent else text


@dataclass(frozen=True)
class Prose:
    """A model's Markdown. A pipe gets it as it was written."""

    text: str
    indent: int = 0
    claims: Sequence[Claim] = ()

    def __str__(self) -> str:
        return str(Line(self.text, indent=self.indent))

    def __rich__(self) -> RenderableType:
        from .markdown import drawn

        return Padding(drawn(self.text, self.claims), (0, 0, 0, self.indent))


def tool_lines(calls: Sequence[ToolCall]) -> list[Line]:
    shown = ((call["name"], json.dumps(call["args"], ensure_ascii=False), call["output"]) for call in calls)
    return [
        Line(f"Tool: {name}({args}) → {' '.join(output.split())[:200]}", "dim", 2)
        for name, args, output in shown
    ]


def tail(text: str, console: Console, rows: int, indent: int = 2) -> list[Line]:
    """The last rows of a text that is still being written."""
    width = max(console.width - indent, 4)
    lines = safe(f"{text[-4 * width * rows :]} ▌").expandtabs(4).split("\n")
    wrapped = [row for line in lines for row in Text(line).wrap(console, width)]
    return [Line(row.plain.rstrip(), indent=indent, clipped=True) for row in wrapped[-rows:]]
