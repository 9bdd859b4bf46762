"""A model's Markdown as HTML that is safe in any page: no raw HTML, image, inline style or script."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import OptionsDict
from markupsafe import escape

from ...state.records import Claim
from .markup import tokens

CITATION = re.compile(r"\[(turn|task|opening|finding) (\d{1,9})\]")
LONG_CELL = 80  # characters; on a phone, such a cell should scroll and not be squeezed
OPTIONS = OptionsDict({"breaks": True, "xhtmlOut": False, "langPrefix": "language-", "highlight": None})  # pyright: ignore[reportArgumentType]
# A doubtful claim's number is set apart even where no style sheet knows its class.
DOUBTS = {"supported": "{}", "unsupported": "<mark><strong>{}</strong></mark>", "unconfirmed": "<em>{}</em>"}


def answer_html(
    answer: str,
    claims: Sequence[Claim] = (),
    anchors: Collection[str] = (),
    top_heading: int = 2,
    prefix: str = "",
) -> str:
    """Each claim is followed by a link to `#claim-N`, and `[turn 3]` links to "turn-3" if that is in `anchors`.

    `prefix` stands before the N, where a page has several answers.
    """

    def link(found: re.Match[str]) -> str:
        anchor = f"{found[1]}-{found[2]}"
        return (
            f'<a class="cite" href="#{anchor}">{found[1]}&nbsp;{found[2]}</a>'
            if anchor in anchors
            else found[0]
        )

    parsed = tokens(answer, claims, top_heading)
    for token, following in zip_longest(parsed, parsed[1:]):
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "")
        if token.type == "td_open" and len(following.content) > LONG_CELL:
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
            elif child.type == "claim":
                number, status = child.meta["number"], child.meta["status"]
                name = f"{prefix}{number}"
                mark = f'<a class="claim {status}" href="#claim-{name}" data-claim="{name}">{number}</a>'
                _raw(child, DOUBTS[status].format(mark))
    return RendererHTML().render(parsed, OPTIONS, {})


def _raw(token: Token, html: str) -> None:
    token.type, token.content = "html_inline", html
