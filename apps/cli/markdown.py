"""A model's Markdown, drawn in a terminal."""

from collections.abc import Iterator, Sequence

from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table

from ...state.records import Claim
from ..views import markup

MARKS = {"supported": "[{}]", "unsupported": "[{} ✗ unsupported]", "unconfirmed": "[{}?]"}


class _WholeTable(TableElement):
    """Rich would cut a word or a figure that is wider than its column."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


def drawn(text: str, claims: Sequence[Claim]) -> Markdown:
    markdown = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = markup.tokens(text, claims)
    for token in markdown.parsed:
        token.children = token.children and [*_spelled_out(token.children)]
    return markdown


def _spelled_out(children: list[Token]) -> Iterator[Token]:
    """Line breaks stay, and an address or a claim's number is written as text."""
    for token in children:
        if token.type == "claim":
            yield Token("text", "", 0, content=MARKS[token.meta["status"]].format(token.meta["number"]))
        elif token.type == "softbreak":
            yield Token("hardbreak", "br", 0)
        elif "url" in token.meta:
            yield Token("text", "", 0, content=f" ({token.meta['url']})")
        elif not token.type.startswith("link_"):
            yield token
