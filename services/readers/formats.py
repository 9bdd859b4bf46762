"""One file's bytes to documents, by the reader of its format."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import PurePath
from typing import Any

from ...state import limits
from ...state.errors import InputError
from ..text import clip, one_line
from .files import check_size, decode
from .ocr import forget_scans
from .secrets import WHY, has_secret_name, holds_key, masked
from .source import Part, Source
from .workers import Progress

# The module whose `read` takes each suffix. Any other file is plain text.
READERS = {
    ".pdf": "pdf",
    ".epub": "epub",
    ".parquet": "parquet",
    **dict.fromkeys([".eml", ".msg"], "mail"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf"], "word"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xltx", ".xls", ".ods"], "sheets"),
    **dict.fromkeys([".pptx", ".pptm"], "slides"),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"], "ocr"),
}
SAVE_AS = {
    **dict.fromkeys([".pages", ".hwp", ".hwpx"], ".docx or PDF"),
    **dict.fromkeys([".xlsb", ".numbers"], ".xlsx or CSV"),
    **dict.fromkeys([".ppt", ".odp"], ".pptx or PDF"),
    **dict.fromkeys([".heic", ".heif"], "JPEG"),
    **dict.fromkeys([".zip", ".gz", ".7z", ".tar"], "an unpacked folder"),
}
# Unicode's tags, and runs of variation selectors, spell text that nothing shows.
INVISIBLE = re.compile("[\U000e0000-\U000e01ef][\U000e0000-\U000e01ef]*")
# A flag, or a letter's variant.
HARMLESS = re.compile("(?<=\U0001f3f4)[\U000e0061-\U000e007a]{5}\U000e007f|[\U000e0100-\U000e01ef]")


@dataclass
class Reading:
    documents: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: list[tuple[str, str]] = field(default_factory=list)  # each attachment, and why
    refusal: str = ""  # why the file itself is not read


def reader(name: str, data: bytes = b"") -> str | None:
    # A download or an address often lacks its suffix.
    return "pdf" if data.startswith(b"%PDF-") else READERS.get(PurePath(name).suffix.lower())


def most_bytes(name: str, data: bytes = b"") -> int:
    if better := SAVE_AS.get(PurePath(name).suffix.lower()):
        raise InputError(f"{name}: this kind of file is not read. Save it as {better}.")
    if limits.is_table({"name": name}):
        return limits.TABLE_TEXT
    return limits.DOCUMENT_FILE_BYTES if reader(name, data) else limits.TEXT_FILE_BYTES


def refused(name: str, error: InputError) -> Reading:
    return Reading(refusal=str(error).removeprefix(f"{name}: "))


def parse(name: str, data: bytes, was_named: bool, progress: Progress, depth: int = 0) -> Reading:
    reading = Reading()
    source = Source(name, data, reading.warnings.append, progress)
    try:
        if not was_named and has_secret_name(name.rpartition(", attachment ")[2]):
            return Reading(refusal=WHY)
        check_size(name, len(data), most_bytes(name, data))
        if not data:
            return Reading(refusal="it is empty, so it holds no text. Save or export it again.")
        reading.documents = _documents(source)
    except InputError as error:
        return refused(name, error)
    except Exception as error:  # each parser has errors of its own
        cause = clip(one_line(str(error)), 120) or type(error).__name__
        return Reading(refusal=f"it cannot be read ({cause}). Save it again.")
    if not was_named and any(map(holds_key, reading.documents)):
        forget_scans(reading.documents)  # no run would lead to what the cache holds
        return Reading(refusal=WHY)
    if not was_named and (safe := [*map(masked, reading.documents)]) != reading.documents:
        forget_scans(old for old, new in zip(reading.documents, safe, strict=True) if old != new)
        reading.documents = safe
        source.warn(f"{name} gives a password or a key, which a model should not get. Dots replace it.")
    taken: list[str] = []
    characters = 0
    for title, content in source.attachments:
        taken.append(title)
        inner = f"{name}, attachment {f'{taken.count(title)} ' if taken.count(title) > 1 else ''}{title}"
        if content is None:
            attached = Reading(refusal="it is a link, or an item of Outlook's own. Save it as a file.")
        elif depth == limits.ATTACHMENT_DEPTH:
            attached = Reading(refusal=f"it lies over {depth} attachments deep. Save it as a file.")
        else:
            attached = parse(inner, content, False, progress, depth + 1)
        characters += sum(len(document["text"]) for document in attached.documents)
        if characters > limits.TABLE_TEXT:
            return Reading(refusal=f"its attachments hold over {limits.TABLE_TEXT:,} characters. Give fewer.")
        reading.documents += attached.documents
        reading.warnings += attached.warnings
        reading.unread += [(inner, attached.refusal)] if attached.refusal else attached.unread
    return reading


def _parts(source: Source) -> Iterable[Part]:
    if module := reader(source.name, source.data):
        return import_module(f".{module}", __package__).read(source)
    return [Part(decode(source.data, source.name, source.warn))]


def _documents(source: Source) -> list[dict[str, Any]]:
    documents, blank, characters = [], [], 0
    for part in _parts(source):
        name = f"{source.name}, sheet {part.sheet}" if part.sheet else source.name
        extras = {"page": part.page, "cells": part.cells and _clean(part.cells, source), "ocr": part.ocr}
        document = {"name": name, "text": _clean(part.text, source)} | {k: v for k, v in extras.items() if v}
        characters += len(part.text)
        source.check_length(
            characters, limits.TABLE_TEXT if limits.is_table(document) else limits.DOCUMENT_TEXT
        )
        if document["text"] and not document["text"].isspace():
            documents.append(document)
        elif part.page:
            blank.append(str(part.page))
    if not documents:
        unread = _listed(sorted(source.left_out | source.hidden))
        unread = f" that can be read (left out: {unread})" if unread else ""
        raise InputError(f"{source.name}: it holds no text{unread}. Check that it is the right file.")
    if blank:
        source.warn(f"{source.name} has no text on page {_listed(blank)}.")
    if source.left_out:
        source.warn(
            f"{source.name} was read without its {_listed(sorted(source.left_out))}. Give what matters there as text."
        )
    if source.hidden:
        source.warn(
            f"{source.name} was read without what it does not show: {_listed(sorted(source.hidden))}."
        )
    if reader(source.name, source.data) and any("~~" in document["text"] for document in documents):
        source.warn(f"{source.name} has text that is struck out, which is marked ~~like this~~.")
    if any(document.get("ocr") for document in documents):
        source.warn(f"{source.name} was read by OCR, which can mistake letters and figures.")
    return documents


def _listed(items: list[str]) -> str:
    return clip(", ".join(items), 400)


def _clean(text: str, source: Source) -> str:
    """A text that needs no change is not copied."""

    def shown(found: re.Match[str]) -> str:
        if HARMLESS.fullmatch(text, *found.span()):
            return found[0]
        source.hidden.add("invisible characters")
        return ""

    if reader(source.name, source.data):  # a parser may give half of a surrogate pair
        text = text.encode("utf-8", "replace").decode()
    if sys.getsizeof(text) > 4 * len(text):  # or else Python holds it in too few bytes a letter for these
        text = INVISIBLE.sub(shown, text)
    return text.replace("\x00", "")
