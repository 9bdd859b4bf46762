"""Markdown that a model wrote. Lists, tables, code and web links are kept; HTML and images stay text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ...state.records import Claim
from .wording import safe

ADDRESS = re.compile(r"(https?://(?:[\w#-&*-/:;=?@!~]|\([\w.-]*+\))+(?<![.,;:!?*]))", re.ASCII)
# A claim's number, while the text is parsed. Its brackets leave the emphasis around it intact.
MARK = re.compile("⟦\ufdd0(\\d+)⟧")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(host(url))


_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.disable(["image", "reference", "entity"])
_permissive = MarkdownIt("commonmark").enable("table")


def host(url: str) -> str | None:
    """None unless it is a web address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") else None


def tokens(text: str, claims: Sequence[Claim] = (), top_heading: int = 2) -> list[Token]:
    """After each claim stands a token of the type "claim", with its number and status in `meta`."""
    parsed = _parser.parse(_marked(text, claims))
    levels = sorted({token.tag for token in parsed if token.type == "heading_open"})
    for token in parsed:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, top_heading + levels.index(token.tag))}"
        token.content = MARK.sub("", token.content)
        token.children = token.children and [*_inline(token.children, claims)]
    return parsed


def blocks(text: str) -> list[SyntaxTreeNode]:
    """Every node of the text as it was written, with none of its characters taken out."""
    return [*SyntaxTreeNode(_parser.parse(text)).walk()]


def inert(text: str, claims: Sequence[Claim] = (), top_heading: int = 2, prefix: str = "") -> str:
    """The same Markdown for other renderers, with no HTML, image or open fence, and a footnote for each claim."""
    lines = _marked(text, claims).split("\n")
    if _is_active(_clean(text)):
        lines = [_defused(line) for line in lines]
    lines = [MARK.sub(rf"[^{prefix}\g<1>]", re.sub(r"(?<=⟧)[(:]", _entity, line)) for line in lines]
    for token in reversed(tokens(text, top_heading=top_heading)):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0 and "#" in token.markup:
            lines[first] = "#" * int(token.tag[1]) + lines[first].lstrip().lstrip("#")
        elif token.type == "fence" and token.level == 0:
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", token.content)))
            language = token.info if re.fullmatch(r"(?!mermaid)[\w+-]+", token.info) else ""
            lines[first:last] = [fence + language, token.content.rstrip("\n"), fence]
    return "\n".join(lines)


def plain(text: str) -> str:
    """A sentence or a table row on one line, without its markup."""
    cells = (
        re.split(r"(?<!\\)\|", _clean(text).strip().strip("|")) if text.lstrip().startswith("|") else [text]
    )
    parts = (_parser.parseInline(_clean(cell))[0].children or [] for cell in cells)
    texts = ("".join(" " if "break" in token.type else token.content for token in part) for part in parts)
    return " · ".join(" ".join(words.split()) for words in texts)


def literal(text: object) -> str:
    """Text on one line of Markdown, with every character standing for itself."""
    line = " ".join(safe(str(text)).split())
    return re.sub(r"[\\`*_\[\]<>|#&~$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]", _entity, line)


def _marked(text: str, claims: Sequence[Claim]) -> str:
    text, ends, cursor = _clean(text), [], 0
    for number, claim in enumerate(claims, 1):
        words = _clean(claim["text"]).strip()
        start = after if (after := text.find(words, cursor)) >= 0 else text.find(words)
        if words and start >= 0:
            cursor = start + len(words)
            # What follows a row's last bar is no part of the table.
            ends.append((start + len(re.sub(r"(?<!\\)\|$", "", words).rstrip()), number))
    for end, number in sorted(ends, reverse=True):
        text = f"{text[:end]}⟦\ufdd0{number}⟧{text[end:]}"
    return text


def _clean(text: str) -> str:
    return safe(text).replace("\ufdd0", "")


def _inline(children: list[Token], claims: Sequence[Claim]) -> Iterator[Token]:
    link: list[Token] = []
    numbers: list[int] = []  # of claims that end inside a link or code, and are marked after it
    for token in children:
        pieces = MARK.split(token.content)
        if token.type == "text" and not link:
            for at, piece in enumerate(pieces):
                yield from [_claim(int(piece), claims)] if at % 2 else _linked(piece)
            continue
        token.content = "".join(pieces[::2])
        numbers += map(int, pieces[1::2])
        yield token
        if link or token.type == "link_open":
            link.append(token)
        if token.type == "link_close":  # a label never hides where it leads
            url = str(link[0].attrs["href"])
            if "".join(part.content for part in link) != url:
                yield Token("text", "", 0, content=f" ({host(url)})", meta={"url": url})
            link = []
        if not link:
            yield from (_claim(number, claims) for number in numbers)
            numbers = []


def _claim(number: int, claims: Sequence[Claim]) -> Token:
    return Token("claim", "", 0, meta={"number": number, **claims[number - 1]})


def _linked(text: str) -> Iterator[Token]:
    for at, piece in enumerate(ADDRESS.split(text)):
        words = Token("text", "", 0, content=piece)
        if at % 2 and host(piece):
            yield from (
                Token("link_open", "a", 1, attrs={"href": piece}),
                words,
                Token("link_close", "a", -1),
            )
        elif piece:
            yield words


def _is_active(text: str) -> bool:
    """Whether a renderer that allows everything would run, fetch or define something."""
    env: dict[str, Any] = {}
    found = [each for token in _permissive.parse(text, env) for each in (token, *(token.children or []))]
    return bool(env.get("references")) or any(
        token.type in ("html_block", "html_inline", "image")
        or (token.type == "link_open" and not host(str(token.attrs["href"])))
        or (token.type == "text" and re.search(r"<[^\s\d=]|\[\^|\]\(", token.content))
        or (token.type == "fence" and token.level and "mermaid" in token.info)
        for token in found
    )


def _defused(line: str) -> str:
    return re.sub(r"<|(?<=!)\[|\[(?=\^)|(?<=\])[(:]|`(?=``)|~(?=~~)", _entity, line)


def _entity(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"
