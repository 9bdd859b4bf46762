"""A line of output. All text for the terminal passes through here, and stays text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Markdown, TableElement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...services.text import safe
from ...state.records import ToolCall
from ..views import markup
from ..views.defuse import defused


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    indent: int = 0
    lead: str = ""  # stands before the text, in a style of its own
    lead_style: str = "bold"
    clipped: bool = False  # to one row of the screen

    def __str__(self) -> str:
        return "\n".join(" " * self.indent + row for row in defused(self.lead + self.text).split("\n"))

    def __rich__(self) -> RenderableType:
        text = Text.assemble((safe(self.lead), self.lead_style), (safe(self.text), self.style))
        if self.clipped:
            text.no_wrap, text.overflow = True, "ellipsis"
        return Padding(text, (0, 0, 0, self.indent), expand=False) if self.indent else text


@dataclass(frozen=True)
class Prose:
    """A model's Markdown. A pipe gets it as it was written, but for images."""

    text: str
    indent: int = 0

    def __str__(self) -> str:
        return str(Line(self.text, indent=self.indent))

    def __rich__(self) -> RenderableType:
        return Padding(_drawn(self.text), (0, 0, 0, self.indent))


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


class _WholeTable(TableElement):
    """Rich would cut a word or a figure that is wider than its column."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


def _drawn(text: str) -> Markdown:
    markdown = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = markup.tokens(text)
    for token in markdown.parsed:
        token.children = token.children and [*_spelled_out(token.children)]
    return markdown


def _spelled_out(children: list[Token]) -> Iterator[Token]:
    """Line breaks stay, and an address is written as text."""
    for token in children:
        if token.type == "softbreak":
            yield Token("hardbreak", "br", 0)
        elif "url" in token.meta:
            yield Token("text", "", 0, content=f" ({token.meta['url']})")
        elif not token.type.startswith("link_"):
            yield token
