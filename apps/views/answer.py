"""A model's Markdown as HTML that is safe in any page: no raw HTML, image, inline style or script."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import OptionsDict
from markupsafe import escape

from ...state.records import Claim
from .markup import MARK, clean
from .notes import Annotated, Figure, Reference

CITATION = re.compile(r"\[(turn|task|opening|finding) (\d{1,9})\]")
LONG_CELL = 40  # characters; on a phone, such a cell should scroll and not be squeezed
OPTIONS = OptionsDict({"breaks": True, "xhtmlOut": False, "langPrefix": "language-", "highlight": None})  # pyright: ignore[reportArgumentType]
PLACE = ("document", "page", "line", "last", "query", "url")


def answer_html(
    answer: str,
    claims: Sequence[Claim] = (),
    anchors: Collection[str] = (),
    top_heading: int = 2,
    prefix: str = "",
) -> str:
    """For a speech or a draft, whose citations stay as they were written."""
    text = Annotated(answer, claims)
    return html(text, text.tokens(top_heading), anchors, prefix)


def html(text: Annotated, parsed: list[Token], anchors: Collection[str] = (), prefix: str = "") -> str:
    """A mark links to `#note-N`, and `[turn 3]` links to "turn-3" if that is in `anchors`.

    `prefix` stands before the N, where a page has several answers.
    """

    def link(found: re.Match[str]) -> str:
        anchor = f"{found[1]}-{found[2]}"
        return (
            f'<a class="cite" href="#{anchor}">{found[1]}&nbsp;{found[2]}</a>'
            if anchor in anchors
            else found[0]
        )

    for token, following in zip_longest(parsed, parsed[1:]):
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "")
        if token.type == "td_open" and len(MARK.sub("", following.content)) > LONG_CELL:
            token.attrJoin("class", "long")
        elif token.type == "table_open":
            _raw(token, '<div class="scroll" tabindex="0"><table>')
        elif token.type == "table_close":
            _raw(token, "</table></div>\n")
        for child in token.children or []:
            if child.type == "text":
                _raw(child, CITATION.sub(link, str(escape(child.content))))
            elif child.type == "link_open":
                child.attrs["rel"] = "noreferrer"
            elif child.type == "mark":
                mark = child.meta["mark"]
                _raw(child, _figure(mark) if isinstance(mark, Figure) else _mark(text, mark, prefix))
    return RendererHTML().render(parsed, OPTIONS, {})


def _figure(figure: Figure) -> str:
    if not figure.chart:
        return f"<em>{escape(clean(figure.words))}</em>"
    return f'<span class="figure scroll" tabindex="0">{figure.chart.svg()}</span>'


def _mark(text: Annotated, mark: Reference, prefix: str) -> str:
    """A flag is plain to see even where no style sheet knows its class."""
    note = mark.note
    place = note.place or next(iter(note.quotes), {})
    data = {"note": f"{prefix}{note.number}", "claim": mark.claim and f"{prefix}{mark.claim}"}
    data |= {key: place.get(key) for key in PLACE}
    attributes = f'href="#note-{data["note"]}" title="{escape(clean(text.sentence(note)))}"' + "".join(
        f' data-{key}="{escape(clean(str(value)))}"' for key, value in data.items() if value
    )
    if mark.flag:
        return f' <mark><a class="flag {note.status}" {attributes}>{mark.flag}</a></mark>'
    return f'<sup><a class="note" {attributes}>{note.number}</a></sup>'


def _raw(token: Token, html: str) -> None:
    token.type, token.content = "html_inline", html
