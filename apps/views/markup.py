"""Markdown that a model wrote. Lists, tables and emphasis are kept; HTML, images and links stay text."""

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


def inert(text: str) -> str:
    """The same Markdown, for other renderers: with no HTML, image or link, and no fence left open."""
    lines = [_defused(line) for line in safe(text).split("\n")]
    for token in reversed(tokens(text)):
        if token.type == "fence" and token.level == 0 and token.map:
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", token.content)))
            lines[token.map[0] : token.map[1]] = [fence, token.content.rstrip("\n"), fence]
    return "\n".join(lines)


def literal(text: object) -> str:
    """Text on one line of Markdown, with every character standing for itself."""
    line = " ".join(safe(str(text)).split())
    return re.sub(r"[\\`*_\[\]<>|#&~$]|^[-+=]|(?<=^\d)[.)]", _entity, line)


def _defused(line: str) -> str:
    return re.sub(r"<|(?<=!)\[|(?<=\])[(:]|`(?=``)|~(?=~~)", _entity, line)


def _entity(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"
