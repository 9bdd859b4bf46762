"""PDF: a page's text and tables, then what was typed into its form and its comments."""

import logging
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import pdfplumber
from pdfminer.layout import LTChar, LTCurve, LTFigure, LTImage
from pdfplumber.page import Page
from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError
from pypdf.generic import DictionaryObject

from ...state import limits
from ...state.errors import InputError
from ..text import one_line
from .files import check_size
from .pdf_layout import UNKNOWN, page_text
from .source import Part, Source

MOST_RULES = 5_000  # more lines than this are a drawing, in which the search for cells takes minutes


def read(source: Source) -> Iterator[Part]:
    for library in ("pypdf", "pdfminer"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # pypdf knows forms, and unpacks within bounds. pdfplumber knows fonts, and where each letter stands.
    file = PdfReader(BytesIO(source.data))
    try:
        total = len(file.pages)
    except FileNotDecryptedError:
        raise InputError(f"{source.name}: it needs a password. Save a copy without one.") from None
    if total > limits.PDF_PAGES:
        raise InputError(f"{source.name}: it has over {limits.PDF_PAGES:,} pages. Give a part of it.")
    source.left_out |= {f"attachment {one_line(name)}" for name in file.attachments}
    with pdfplumber.open(BytesIO(source.data)) as drawn:
        for number, (page, raw) in enumerate(zip(drawn.pages, file.pages, strict=True), 1):
            try:
                content = raw.get_contents()
                check_size(
                    source.name, len(content.get_data()) if content is not None else 0, limits.PDF_PAGE_BYTES
                )
                text = "\n\n".join(filter(None, [_text(page, source), "\n".join(_annotations(raw))]))
            except Exception:  # the parsers raise nearly anything, and the other pages are still good
                source.left_out.add(f"damaged or oversized page {number}")
            else:
                yield Part(text, number)
            page.close()
            source.progress(number, total)


def _text(page: Page, source: Source) -> str:
    items = list(_flat(page.layout))
    if any(isinstance(item, LTImage) for item in items):
        source.left_out.add("images")
    rules = [item for item in items if isinstance(item, LTCurve)]
    upright = sum(rule.height > 5 for rule in rules)
    grids = page.find_tables() if upright > 2 and len(rules) < MOST_RULES else []
    top = page.height + page.mediabox[1]
    text = page_text([item for item in items if isinstance(item, LTChar)], grids, page.mediabox[0], top)
    if UNKNOWN in text:
        source.left_out.add("letters in a font that does not name them")
    return text if text.replace(UNKNOWN, "").strip() else ""


def _flat(items: Any) -> Iterator[Any]:
    for item in items:
        yield from _flat(item) if isinstance(item, LTFigure) else [item]


def _annotations(page: PageObject) -> list[str]:
    lines = []
    for reference in page.annotations or []:
        note = reference.get_object()
        if not isinstance(note, DictionaryObject):
            continue
        if note.get("/Subtype") == "/Widget":
            value = note.get_inherited("/V", "")
            if note.get_inherited("/FT") == "/Btn":
                value = {"/Off": "not ticked", "/Yes": "ticked", "/On": "ticked"}.get(value, value[1:])
            if isinstance(value, list):
                value = ", ".join(map(str, value))
            if isinstance(value, str) and value.strip():
                label = note.get_inherited("/TU") or note.get_inherited("/T", "")
                lines.append(one_line(f"Form field {label}: {value}"))
        elif note.get("/Subtype") not in ("/Link", "/Popup") and note.get("/Contents"):
            lines.append(one_line(f"Comment: {note['/Contents']}"))
    return list(dict.fromkeys(lines))
