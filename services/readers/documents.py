"""Files and folders to the graphs' `documents` input."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any

from ...state import limits
from ...state.errors import InputError
from ...state.events import Emit
from ..text import clip, one_line
from .files import Warn, check_size, decode, read_bytes
from .folders import walk
from .source import Part, Source

# The module whose `read` takes each suffix. Any other file is plain text.
READERS = {
    ".pdf": "pdf",
    ".eml": "mail",
    ".epub": "epub",
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".docx", ".docm", ".dotx"], "word"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xltx"], "excel"),
    **dict.fromkeys([".pptx", ".pptm"], "slides"),
}
SAVE_AS = {
    ".msg": ".eml",
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages", ".hwp", ".hwpx"], ".docx or PDF"),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], ".xlsx or CSV"),
    **dict.fromkeys([".ppt", ".odp"], ".pptx or PDF"),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff"], "text, with OCR"),
    **dict.fromkeys([".zip", ".gz", ".7z", ".tar"], "an unpacked folder"),
}


def load(paths: Sequence[Path], emit: Emit, warn: Warn) -> list[dict[str, Any]]:
    """A file that was named must be readable. One in a folder that is not is named in a warning."""
    files: dict[Path, tuple[Path, str, bool]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check --docs.")
        for file in walk(path, warn) if path.is_dir() else [path]:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            files.setdefault(file.resolve(), (file, name, not path.is_dir()))

    def progress(what: str, done: int, total: int) -> None:
        emit({"event": "working", "text": f"Reading {what}", "done": done, "total": total})

    documents: list[dict[str, Any]] = []
    taken, characters = set(), 0
    for done, (file, name, was_named) in enumerate(files.values(), 1):
        name = os.fsencode(file.as_posix() if name in taken else name).decode("utf-8", "replace")
        taken.add(name)
        try:
            data = read_bytes(file, _most_bytes(str(file)))
            entries = _entries(name, Source(str(file), data, warn, partial(progress, name)))
        except InputError as error:
            if was_named:
                raise
            warn(f"Left out {error}")
            entries = []
        documents += entries
        characters += sum(len(entry["text"]) for entry in entries)
        if characters > limits.DOCUMENT_TEXT:
            raise InputError(f"The documents hold over {limits.DOCUMENT_TEXT:,} characters. Give fewer.")
        progress("documents", done, len(files))
    if not documents:
        raise InputError(
            "--docs found no text. It reads text files, PDF, Word, Excel, PowerPoint, EPUB, e-mail and HTML, "
            "unless they are hidden or in a .gitignore."
        )
    return documents


def read_data(name: str, data: bytes, warn: Warn) -> list[dict[str, Any]]:
    """What `load` gives for a file of this name and content."""
    check_size(name, len(data), _most_bytes(name, data))
    return _entries(name, Source(name, data, warn))


def _reader(name: str, data: bytes) -> str | None:
    # A download or an address often lacks its suffix.
    return "pdf" if data.startswith(b"%PDF-") else READERS.get(PurePath(name).suffix.lower())


def _most_bytes(name: str, data: bytes = b"") -> int:
    if better := SAVE_AS.get(PurePath(name).suffix.lower()):
        raise InputError(f"{name}: this kind of file is not read. Save it as {better}.")
    return limits.DOCUMENT_FILE_BYTES if _reader(name, data) else limits.TEXT_FILE_BYTES


def _parts(source: Source) -> Iterable[Part]:
    if reader := _reader(source.name, source.data):
        return import_module(f".{reader}", __package__).read(source)
    return [Part(decode(source.data, source.name, source.warn))]


def _entries(name: str, source: Source) -> list[dict[str, Any]]:
    entries, blank, characters = [], [], 0
    try:
        for text, page, sheet in _parts(source):
            source.check_length(characters := characters + len(text))
            if text.strip():
                entry = {
                    "name": f"{name}, sheet {sheet}" if sheet else name,
                    "text": text.replace("\x00", "").encode("utf-8", "replace").decode(),
                }
                entries.append(entry | {"page": page} if page else entry)
            elif page:
                blank.append(str(page))
    except InputError:
        raise
    except Exception as error:  # each parser has errors of its own
        cause = clip(one_line(str(error)), 120) or type(error).__name__
        raise InputError(f"{source.name}: it cannot be read ({cause}). Save it again.") from None
    left_out = clip(", ".join(sorted(source.left_out)), 400)
    if not entries:
        unread = f" that can be read (left out: {left_out})" if left_out else ""
        cure = "If it is a scan, run OCR on it first" if blank or left_out else "Check that it was saved"
        raise InputError(f"{source.name}: it holds no text{unread}. {cure}.")
    if blank:
        source.warn(
            f"{source.name} has no text on page {clip(', '.join(blank), 80)}. If that is a scan, run OCR on it."
        )
    if left_out:
        source.warn(f"{source.name} was read without its {left_out}. Give what matters there as text.")
    return entries
