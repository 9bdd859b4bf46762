"""PDF: a page's text and tables, then what was typed into its form and its comments."""

import logging
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError
from pypdf.generic import DictionaryObject
from pypdfium2 import PdfDocument, PdfPage

from ...state import limits
from ...state.errors import InputError
from ..text import clip, one_line
from . import ocr
from .files import check_size
from .layout import UNKNOWN, Box, Layout
from .pdf_words import Page, read_page
from .source import Part, Source

HIDDEN = 0b100010  # among an annotation's flags
STAMP = 150  # characters. A scan may bear as many in a page number, a stamp or a scanner's advertisement


def read(source: Source) -> Iterator[Part]:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    # pypdf knows forms, and unpacks within bounds. PDFium knows fonts, and draws the page.
    file = PdfReader(BytesIO(source.data))
    try:
        total = len(file.pages)
    except FileNotDecryptedError:
        raise InputError(f"{source.name}: it needs a password. Save a copy without one.") from None
    if total > limits.PDF_PAGES:
        raise InputError(f"{source.name}: it has over {limits.PDF_PAGES:,} pages. Give a part of it.")
    source.attachments += [(one_line(each.name), each.content) for each in file.attachment_list]
    layout, scans, has_text = Layout(), [], False
    with closing(PdfDocument(source.data)) as drawn:
        for number, raw in enumerate(file.pages, 1):
            try:
                content = raw.get_contents()
                size = 0 if content is None else len(content.get_data())
                check_size(source.name, size, limits.PDF_PAGE_BYTES)
                notes, shown = _notes(raw), drawn[number - 1]
                page = read_page(shown, [*_strikes(notes)])
                text = layout.text(page.words, page.rules, has_headings=not page.has_scanned_text)
                remarks = _annotations(notes)
            except Exception:  # the parsers raise nearly anything, and the other pages are still good
                source.left_out.add(f"damaged or oversized page {number}")
                continue
            source.hidden.update(["hidden or covered text"] * page.hides_text)
            is_scanned = page.has_scanned_text
            if _is_scan(page, text) and not ocr.is_installed():
                scans.append(str(number))
            elif _is_scan(page, text) and (seen := _by_ocr(shown, source, number - 1, total)):
                # A slide's own text, over a picture, is more exact than OCR's reading of it.
                if len(seen) > 1.3 * len(text.replace(UNKNOWN, "")):
                    text, is_scanned = seen, True
                else:
                    ocr.forget_scans([{"text": seen, "ocr": True}])  # no document would lead to it
                    source.left_out.add("images")
            elif page.pictures and not is_scanned:
                source.left_out.add("images")
            if UNKNOWN in text:
                source.left_out.add("letters in a font that does not name them")
            if page.lacks_font:
                source.left_out.add("vertical text in a font that is not installed")
            shown.close()
            legible = text if text.strip(f"{UNKNOWN} \n") else ""
            text = "\n\n".join(filter(None, [legible, "\n".join(remarks)]))
            has_text |= bool(text)
            yield Part(text, number, ocr=is_scanned)
            source.progress(number, total)
    if scans and not has_text:
        raise ocr.missing(f"{source.name}: reading a scan")
    if scans:
        source.warn(str(ocr.missing(f"{source.name}: reading the scan on page {clip(', '.join(scans), 80)}")))


def _is_scan(page: Page, text: str) -> bool:
    """Or a page whose letters are outlines, or have no names."""
    if not text:
        return page.pictures > 0 or len(page.rules) > 100
    is_picture = page.pictures > 0.6 and len(text) < STAMP and not page.has_scanned_text
    return is_picture or text.count(UNKNOWN) > len(text) / 3


def _by_ocr(page: PdfPage, source: Source, done: int, total: int) -> str:
    image = page.render(min(4, ocr.LONGEST_SIDE / max(page.get_size()))).to_pil()  # pyright: ignore[reportArgumentType]
    return ocr.image_text(image.convert("RGB"), source, lambda: source.progress(done, total))


def _notes(page: PageObject) -> list[Any]:
    notes: list[Any] = [reference.get_object() for reference in page.annotations or []]
    return [
        note for note in notes if isinstance(note, DictionaryObject) and not int(note.get("/F", 0)) & HIDDEN
    ]


def _strikes(notes: list[Any]) -> Iterator[Box]:
    for note in notes:
        if note.get("/Subtype") == "/StrikeOut":
            points = [float(value) for value in note["/QuadPoints" if "/QuadPoints" in note else "/Rect"]]
            for at in range(0, len(points), 8):
                xs, ys = points[at : at + 8 : 2], points[at + 1 : at + 8 : 2]
                yield min(xs), (level := (min(ys) + max(ys)) / 2), max(xs), level


def _annotations(notes: list[Any]) -> list[str]:
    lines = []
    for note in notes:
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
