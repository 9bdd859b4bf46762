"""Markdown that a model wrote. Lists, tables, code and web links are kept; HTML and images stay text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ...services.text import safe

ADDRESS = re.compile(r"(https?://(?:[\w#-&*-/:;=?@!~]|\([\w.-]*+\))+(?<![.,;:!?*]))", re.ASCII)
# Stands for a note's mark or a chart while the text is parsed. Its brackets leave the emphasis around it intact.
MARK = re.compile("⟦\ufdd0(\\d+)⟧")
BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
TIMES = re.compile(r"(?<=[A-Za-z\d)%€£])\*(?=[A-Za-z\d($€£]|\.\d)|(?<=[\d)])\*\*(?=\d)")
TERM = r"[($€£]{0,9}+\.?[A-Za-z\d]++(?:[.,_][A-Za-z\d]++)*+[%€£)]{0,9}+"
SUM = re.compile(rf"(?<![\w/.,\\]){TERM}(?:(?:\*\*?|[+/^]| [-+*/=] ){TERM})*+")
VERBATIM = re.compile(rf"(?<![`\\])(`++)[^`]++\1(?!`)|{ADDRESS.pattern}")
SPECIAL = re.compile(
    r"[\\`|]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|\](?=[(:\[]|$)|\[(?=\^)|&(?=#?\w+;)|~(?=.*~)"
    r"|^[-+=#>]|#$|(?<=^\d)[.)](?= |$)|(?<=^\d\d)[.)](?= |$)"
)
TAG = re.compile(r"<(?=[^\s\d=$€£]|[^\s<>]*@)")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(host(url))


def _as_meant(state: StateInline, silent: bool) -> bool:
    """The star of 36*575 is no emphasis, and <br> is the only way to break a line in a cell."""
    if not (found := TIMES.match(state.src, state.pos) or BREAK.match(state.src, state.pos)):
        return False
    if not silent and found.re is BREAK:
        state.push("hardbreak", "br", 0)
    elif not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.disable(["image", "reference", "entity"]).inline.ruler.before("emphasis", "as_meant", _as_meant)
_permissive = MarkdownIt("commonmark").enable("table").disable("entity")


def host(url: str) -> str | None:
    """None unless it is a web address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") else None


def placeholder(number: int) -> str:
    return f"⟦\ufdd0{number}⟧"


def clean(text: str) -> str:
    return safe(text).replace("\ufdd0", "")


def tokens(text: str, marks: Sequence[Any] = (), top_heading: int = 2) -> list[Token]:
    """Each placeholder becomes a token of the type "mark", with what it stands for in `meta`."""
    parsed = _parser.parse(text if marks else clean(text))
    levels = sorted({token.tag for token in parsed if token.type == "heading_open"})
    for token in parsed:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, top_heading + levels.index(token.tag))}"
        token.children = token.children and [*_inline(token.children, marks)]
    return parsed


def blocks(text: str) -> list[SyntaxTreeNode]:
    """Every node of the text as it was written, with none of its characters taken out."""
    return [*SyntaxTreeNode(_parser.parse(text)).walk()]


def inert(text: str, top_heading: int = 2) -> str:
    """The same Markdown for other renderers, with no HTML, image or open fence. Placeholders stay."""
    text = unbroken(text)
    lines, parsed = text.split("\n"), tokens(text, top_heading=top_heading)
    for at, token in _prose(parsed).items():
        if token.content.count("*") > 1:
            lines[at] = _outside_code(lines[at], lambda words: SUM.sub(_as_code, words))
        lines[at] = _outside_code(lines[at], lambda words: TAG.sub("&lt;", words))
    fenced = {at for token in parsed if _is_fence(token) for at in range(*token.map or (0, 0))}
    if _is_active("\n".join(lines)):
        lines = [line if at in fenced else _defused(line) for at, line in enumerate(lines)]
    for token in reversed(parsed):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0 and "#" in token.markup:
            lines[first] = "#" * int(token.tag[1]) + lines[first].lstrip().lstrip("#")
        elif _is_fence(token):
            language = token.info if re.fullmatch(r"(?!mermaid)[\w+-]+", token.info) else ""
            lines[first:last] = [fence(token.content, language)]
    return "\n".join(lines)


def unbroken(text: str) -> str:
    """Without <br>, for a reader of the raw text."""
    lines = safe(text).split("\n")
    for at in _prose(tokens(text)) if BREAK.search(text) else ():
        lines[at] = _outside_code(lines[at], _on_one_line)
    return "\n".join(lines)


def fence(code: str, language: str = "") -> str:
    ticks = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
    return "\n".join([ticks + language, clean(code).rstrip("\n"), ticks])


def table(rows: Sequence[Sequence[str]], right: Sequence[bool] = ()) -> str:
    """Of cells that are Markdown already."""
    rule = ["--:" if is_right else "---" for is_right in right or [False] * len(rows[0])]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def plain(text: str) -> str:
    """A sentence or a table row on one line, without its markup."""
    text = safe(text).strip()
    cells = re.split(r"(?<!\\)\|", text.strip("|")) if text.startswith("|") else [text]
    parts = (_parser.parseInline(cell)[0].children or [] for cell in cells)
    texts = ("".join(" " if "break" in token.type else token.content for token in part) for part in parts)
    return " · ".join(" ".join(words.split()) for words in texts)


def literal(text: object) -> str:
    """Text on one line of Markdown, with every character standing for itself and few escapes."""
    line, pieces, cursor = " ".join(clean(str(text)).split()), [], 0
    for found in SUM.finditer(line) if "`" not in line else ():
        if "*" in found[0]:
            pieces += [_escaped(line[cursor : found.start()]), _as_code(found)]
            cursor = found.end()
    return "".join(pieces) + _escaped(line[cursor:])


def _escaped(text: str) -> str:
    return TAG.sub("&lt;", SPECIAL.sub(r"\\\g<0>", text))


def _as_code(found: re.Match[str]) -> str:
    """A sum reads the same raw and rendered only as code."""
    return f"`{found[0]}`" if TIMES.search(found[0]) else found[0]


def _on_one_line(text: str) -> str:
    first, *rest = BREAK.split(text)
    for piece in rest:
        if not first.strip(" >-"):  # or what follows could open a block
            piece = re.sub(r"^ *(?=[`~#])", r"\\", piece)
        is_joined = MARK.sub("", first).rstrip(" *")[-1:] in ".,;:!?|" or piece.lstrip()[:1] in "|•"
        first = f"{first.rstrip()}{' ' if is_joined else '; '}{piece.lstrip()}"
    return first


def _outside_code(line: str, change: Callable[[str], str]) -> str:
    pieces, cursor = [], 0
    for found in VERBATIM.finditer(line):
        pieces += [change(line[cursor : found.start()]), found[0]]
        cursor = found.end()
    return "".join(pieces) + change(line[cursor:])


def _prose(parsed: Sequence[Token]) -> dict[int, Token]:
    """For each line that is no code, its paragraph or its cell with the most stars."""
    inline = sorted((t for t in parsed if t.type == "inline"), key=lambda token: token.content.count("*"))
    return {at: token for token in inline for at in range(*token.map or (0, 0))}


def _is_fence(token: Token) -> bool:
    return token.type == "fence" and token.level == 0


def _inline(children: list[Token], marks: Sequence[Any]) -> Iterator[Token]:
    link: list[Token] = []
    numbers: list[int] = []  # of marks inside a link or code, which are set after it
    for token in children:
        pieces = MARK.split(token.content)
        if token.type == "text" and not link:
            for at, piece in enumerate(pieces):
                yield from [_mark(marks[int(piece)])] if at % 2 else _linked(piece)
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
            yield from (_mark(marks[number]) for number in numbers)
            numbers = []


def _mark(mark: Any) -> Token:
    return Token("mark", "", 0, meta={"mark": mark})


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
        or (token.type == "text" and (TAG.search(token.content) or re.search(r"\[\^|\]\(", token.content)))
        or (token.type == "fence" and token.level and "mermaid" in token.info)
        for token in found
    )


def _defused(line: str) -> str:
    return re.sub(r"<|(?<=!)\[|\[(?=\^)|(?<=\])[(:]|`(?=``)|~(?=~~)", _entity, line)


def _entity(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"
