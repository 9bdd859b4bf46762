"""A model's text for another program, which may draw it as Markdown or print it in a terminal."""

import re
from typing import Any

from markdown_it import MarkdownIt

from ...services.text import safe

# A tag with attributes, or one that loads something without any.
TAG = re.compile(r"<(?=[a-z][\w:-]*+[\s/]++[^>]|style|script)", re.IGNORECASE)
# With HTML and without, as renderers then differ on what is code.
PARSERS = [MarkdownIt("commonmark", {"maxNesting": 100}), MarkdownIt("js-default")]


def defused(text: str) -> str:
    """With no escape code, and nothing that is fetched when it is drawn. Other text stays as it was written."""
    if not _fetches(text := safe(text)):
        return text
    fences = (token.map for token in PARSERS[-1].parse(text) if token.type == "fence" and token.map)
    code = {at for start, end in fences for at in range(start, end)}
    spared = "\n".join(line if at in code else _escaped(line) for at, line in enumerate(text.split("\n")))
    return _escaped(text) if _fetches(spared) else spared


def defused_data(value: Any) -> Any:
    """Each text in JSON data."""
    if isinstance(value, dict):
        return {defused_data(key): defused_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [defused_data(item) for item in value]
    return defused(value) if isinstance(value, str) else value


def _fetches(text: str) -> bool:
    if "![" not in text and not TAG.search(text):
        return False
    blocks = (block for parser in PARSERS for block in parser.parse(text))
    tokens = (token for block in blocks for token in (block, *(block.children or [])))
    return any(
        token.type == "image" or ("html" in token.type and TAG.search(token.content)) for token in tokens
    )


def _escaped(text: str) -> str:
    return TAG.sub("&lt;", text).replace("![", r"!\[")
