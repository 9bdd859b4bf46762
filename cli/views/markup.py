"""Markdown that a model wrote. Its lists, tables and emphasis are kept; its HTML, images and links stay text."""

import re
from collections.abc import Collection

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from .wording import safe

_parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.disable(["image", "link", "autolink", "reference", "entity"])
CITATION = re.compile(r"\[(turn|task) (\d{1,9})\]")


def tokens(text: str) -> list[Token]:
    return _parser.parse(safe(text))


def html(text: str, anchors: Collection[str] = (), top_heading: int = 2) -> Markup:
    """A citation becomes a link where the page has its anchor, such as "turn-3"."""

    def link(found: re.Match[str]) -> str:
        anchor = f"{found[1]}-{found[2]}"
        return (
            f'<a class="cite" href="#{anchor}">{found[1]}&nbsp;{found[2]}</a>'
            if anchor in anchors
            else found[0]
        )

    parsed = tokens(text)
    levels = sorted({token.tag for token in parsed if token.type == "heading_open"})
    for token in parsed:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, top_heading + levels.index(token.tag))}"
        for child in token.children or []:
            if child.type == "text":
                child.type, child.content = "html_inline", CITATION.sub(link, str(escape(child.content)))
    return Markup(_parser.renderer.render(parsed, _parser.options, {}))
