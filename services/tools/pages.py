"""A page's main text, as documents that can be searched and cited."""

import contextlib
import re
import warnings
from collections.abc import Callable, Collection
from itertools import accumulate
from typing import Any
from urllib.parse import urldefrag, urljoin

from bs4 import UnicodeDammit
from langchain_core.tools import ToolException

from ...state.errors import InputError
from ..readers import read_data
from ..text import clip, one_line
from .download import Download, download

with warnings.catch_warnings(action="ignore"):  # urllib3 misses a SOCKS package that nothing here uses
    import trafilatura

LONGEST_TEXT = 1_000_000  # characters
LARGEST_HTML = 5_000_000  # bytes, as a parsed page takes many times its size
MOST_LINKS = 5_000
LONGEST_LINK = 2_000
SHOWN_LINKS = 8_000  # characters
ADDRESS = re.compile(r"https?://[^\s<>\"`]*[^\s<>\"`'.,;:!?)\]]")
IN_MENU = "ancestor::*[self::nav or self::header or self::footer or self::aside or @role='navigation']"
UNTYPED = ("", "application/octet-stream")
TEXT = re.compile(r"text/.*|application/(.*[-+])?(json|ndjson|xml|yaml|toml|javascript)")

Link = tuple[str, str]  # the target and the label


def read(url: str, allowed: Collection[str]) -> tuple[str, dict[str, Any]]:
    """An account with the first links, and the documents and all links."""
    page = download(url, allowed)
    notes: list[str] = []
    try:
        title, entries, anchors = _entries(page, notes.append)
    except InputError as error:
        raise ToolException(f"The page could not be read: {one_line(str(error))}") from None
    documents, room = [], LONGEST_TEXT
    for entry in entries:
        if (text := entry["text"][: max(room, 0)]).strip():
            documents.append({**entry, "name": url, "text": text})
        room -= len(entry["text"])
    written = [(address, "") for each in documents for address in ADDRESS.findall(each["text"])]
    links = _links([*anchors, *written], page.redirected_to or url)
    if not documents:
        raise ToolException(
            "The page has no main text: it may need JavaScript or a login. Try another source."
        )
    if room < 0:
        notes.insert(0, "The rest is left out, as the text is too long.")
    size = f"{sum(len(document['text']) for document in documents):,} characters"
    if last_page := documents[-1].get("page"):
        size += f", to page {last_page}"
    name = f'"{clip(title, 200)}"' if title else url
    moved = f", redirected to {clip(page.redirected_to, 500)}" if page.redirected_to else ""
    account = one_line(f"Read {name} ({size}){moved}. {clip(' '.join(notes), 500)}")
    return account + _listed(links), {"documents": documents, "links": [*links]}


def _links(found: list[Link], base: str) -> dict[str, str]:
    """Each web address once, with its label."""
    links: dict[str, str] = {}
    for target, label in found:
        with contextlib.suppress(ValueError):  # it is no address
            address = urldefrag(urljoin(base, target.strip())).url.replace(" ", "%20")
            if re.fullmatch(r"https?://\S+", address) and address != base and len(address) <= LONGEST_LINK:
                links[address] = links.get(address) or clip(one_line(label), 80)
        if len(links) == MOST_LINKS:
            break
    return links


def _listed(links: dict[str, str]) -> str:
    lines = [f"\n{address} {label}".rstrip() for address, label in links.items()]
    fit = sum(length <= SHOWN_LINKS for length in accumulate(map(len, lines)))
    return f"\nLinks ({fit} of {len(lines)}):{''.join(lines[:fit])}" if lines else ""


def _entries(page: Download, warn: Callable[[str], None]) -> tuple[str, list[dict[str, Any]], list[Link]]:
    """The title, if there is one, the text, and the links of HTML."""
    start, untyped = page.data[:1024].lstrip().lower(), page.media_type in UNTYPED
    if page.media_type == "application/pdf" or start.startswith(b"%pdf-"):
        return "", read_data("download.pdf", page.data, warn), []
    if "html" in page.media_type or (untyped and start.startswith((b"<!doctype html", b"<html"))):
        if len(page.data) > LARGEST_HTML:
            raise ToolException(f"The page has over {LARGEST_HTML:,} bytes of HTML. Try another source.")
        return _html(_text(page))
    if TEXT.fullmatch(page.media_type) or (untyped and b"\0" not in start):
        return "", [{"text": _text(page)}], []
    kind = clip(page.media_type, 100) or "binary"
    raise ToolException(
        f"The page is {kind}, and only HTML, PDF, text and JSON are read. Try another source."
    )


def _text(page: Download) -> str:
    # UTF-8 first, as servers say Latin-1 by default, whatever they send.
    encodings = ["utf-8", page.charset or "utf-8"]
    return UnicodeDammit(page.data, user_encodings=encodings, is_html=True).unicode_markup or ""


def _html(html: str) -> tuple[str, list[dict[str, Any]], list[Link]]:
    # trafilatura takes nothing for HTML that does not say so near its start.
    tree = trafilatura.load_html(html if "<html" in html[:2000].lower() else f"<html>{html}</html>")
    if tree is None:
        return "", [], []
    title = one_line(tree.findtext("head/title") or "")
    tree.resolve_base_href(handle_failures="discard")
    anchors = tree.xpath(f"//a[@href][not({IN_MENU})]") + tree.xpath(f"//a[@href][{IN_MENU}]")
    links = [(anchor.get("href"), anchor.text_content()) for anchor in anchors]
    text = trafilatura.extract(tree, output_format="markdown", include_tables=True)
    return title, [{"text": text or ""}], links
