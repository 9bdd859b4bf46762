"""A page's main text, as documents that can be searched and cited."""

import re
import warnings
from collections.abc import Callable, Collection
from typing import Any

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
UNTYPED = ("", "application/octet-stream")
TEXT = re.compile(r"text/.*|application/(.*[-+])?(json|ndjson|xml|yaml|toml|javascript)")


def read(url: str, allowed: Collection[str]) -> tuple[str, dict[str, Any]]:
    """A one-line account, and the documents."""
    page = download(url, allowed)
    notes: list[str] = []
    try:
        title, entries = _entries(page, notes.append)
    except InputError as error:
        raise ToolException(f"The page could not be read: {one_line(str(error))}") from None
    documents, room = [], LONGEST_TEXT
    for entry in entries:
        if (text := entry["text"][: max(room, 0)]).strip():
            documents.append({**entry, "name": url, "text": text})
        room -= len(entry["text"])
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
    return one_line(f"Read {name} ({size}){moved}. {clip(' '.join(notes), 500)}"), {"documents": documents}


def _entries(page: Download, warn: Callable[[str], None]) -> tuple[str, list[dict[str, Any]]]:
    """The title, if there is one, and the text."""
    start, untyped = page.data[:1024].lstrip().lower(), page.media_type in UNTYPED
    if page.media_type == "application/pdf" or start.startswith(b"%pdf-"):
        return "", read_data("download.pdf", page.data, warn)
    if "html" in page.media_type or (untyped and start.startswith((b"<!doctype html", b"<html"))):
        if len(page.data) > LARGEST_HTML:
            raise ToolException(f"The page has over {LARGEST_HTML:,} bytes of HTML. Try another source.")
        title, text = _main_text(_text(page))
        return title, [{"text": text}]
    if TEXT.fullmatch(page.media_type) or (untyped and b"\0" not in start):
        return "", [{"text": _text(page)}]
    kind = clip(page.media_type, 100) or "binary"
    raise ToolException(
        f"The page is {kind}, and only HTML, PDF, text and JSON are read. Try another source."
    )


def _text(page: Download) -> str:
    # UTF-8 first, as servers say Latin-1 by default, whatever they send.
    encodings = ["utf-8", page.charset or "utf-8"]
    return UnicodeDammit(page.data, user_encodings=encodings, is_html=True).unicode_markup or ""


def _main_text(html: str) -> tuple[str, str]:
    # trafilatura takes nothing for HTML that does not say so near its start.
    tree = trafilatura.load_html(html if "<html" in html[:2000].lower() else f"<html>{html}</html>")
    if tree is None:
        return "", ""
    title = one_line(tree.findtext("head/title") or "")
    return title, trafilatura.extract(tree, output_format="markdown", include_tables=True) or ""
