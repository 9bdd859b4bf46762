"""Files and folders to the graphs' `documents` input."""

import csv
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ...state import limits
from ...state.errors import InputError
from ...state.events import Emit
from ..community import loader
from ..text import clip, one_line
from .files import encoding_of, read_bytes

KINDS = (".txt", ".text", ".md", ".markdown", ".rst", ".html", ".htm", ".csv", ".tsv", ".pdf", ".docx")
Warn = Callable[[str], None]


def load(paths: Sequence[Path], emit: Emit, warn: Warn) -> list[dict[str, Any]]:
    """A file that was named must be readable. One in a folder that is not is named in a warning."""
    files: dict[Path, tuple[Path, str, bool]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check --docs.")
        for file in _walk(path, warn) if path.is_dir() else [path]:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            files.setdefault(file.resolve(), (file, name, not path.is_dir()))
    documents: list[dict[str, Any]] = []
    taken, characters = set(), 0
    for done, (file, name, was_named) in enumerate(files.values(), 1):
        name = os.fsencode(file.as_posix() if name in taken else name).decode("utf-8", "replace")
        taken.add(name)
        try:
            parts = _read(file, warn)
        except InputError as error:
            if was_named:
                raise
            warn(f"Left out {error}")
            parts = []
        documents += [{"name": name, **part} for part in parts]
        characters += sum(len(part["text"]) for part in parts)
        if characters > limits.DOCUMENT_TEXT:
            raise InputError(f"The documents hold over {limits.DOCUMENT_TEXT:,} characters. Give fewer.")
        emit({"event": "working", "text": "Reading documents", "done": done, "total": len(files)})
    if not documents:
        raise InputError(f"--docs found no text. It reads {', '.join(KINDS)}.")
    return documents


def _walk(folder: Path, warn: Warn) -> Iterator[Path]:
    root = folder.resolve()
    for parent, folders, files in os.walk(
        folder, onerror=lambda error: warn(f"Left out {error.filename}: {error.strerror}.")
    ):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted([*files, *folders]) if not name.startswith(".")):
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(root):
                warn(f"Left out {path}: it is a link that leads out of the folder.")
            elif any(part.startswith(".") for part in target.relative_to(root).parts):
                warn(f"Left out {path}: it is a link to something hidden.")
            elif path.is_file():
                yield path
            elif not path.is_dir():
                warn(f"Left out {path}: it is not a regular file.")


def _read(file: Path, warn: Warn) -> list[dict[str, Any]]:
    if file.suffix.lower() not in KINDS:
        raise InputError(
            f"{file}: this kind of file is not read. Save it as text, Markdown, HTML, CSV, PDF or .docx."
        )
    data = read_bytes(file, limits.DOCUMENT_FILE_BYTES)
    try:
        parts = list(_parts(file, data, warn))
    except InputError:
        raise
    except Exception as error:  # each parser has errors of its own
        raise InputError(
            f"{file}: it cannot be read ({clip(one_line(str(error)), 120)}). Save it again."
        ) from None
    if not any(part["text"].strip() for part in parts):
        raise InputError(f"{file}: it holds no text. If it is a scan, run OCR on it first.")
    if blank := [str(part["page"]) for part in parts if "page" in part and not part["text"].strip()]:
        warn(f"{file} has no text on page {clip(', '.join(blank), 80)}. If that is a scan, run OCR on it.")
    return [{**part, "text": part["text"].replace("\x00", "")} for part in parts if part["text"].strip()]


def _parts(file: Path, data: bytes, warn: Warn) -> Iterator[dict[str, Any]]:
    kind = file.suffix.lower()
    if kind == ".pdf":
        yield from _pages(file)
        return
    if kind == ".docx":
        yield {"text": loader("Docx2txtLoader")(file.absolute()).load()[0].page_content + _footnotes(file)}
        return
    encoding = encoding_of(data, str(file), warn)
    if kind in (".html", ".htm"):
        reader = loader("BSHTMLLoader")(file, encoding, {"features": "html.parser"}, get_text_separator=" ")
        yield {"text": reader.load()[0].page_content}
    elif kind in (".csv", ".tsv"):
        yield from _rows(data.decode(encoding))
    else:
        yield {"text": loader("TextLoader")(file, encoding).load()[0].page_content.removeprefix("\ufeff")}


def _pages(file: Path) -> Iterator[dict[str, Any]]:
    from pypdf.errors import FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        for page in loader("PyPDFLoader")(file.absolute()).lazy_load():
            text = page.page_content.encode("utf-8", "replace").decode()
            yield {"text": text, "page": page.metadata["page"] + 1}
    except FileNotDecryptedError:
        raise InputError(f"{file}: it needs a password. Save a copy without one.") from None


def _footnotes(file: Path) -> str:
    """With the endnotes. The loader leaves both out."""
    from docx2txt.docx2txt import xml2text

    with ZipFile(file) as word:
        names = (name for name in ("word/footnotes.xml", "word/endnotes.xml") if name in word.namelist())
        return "".join(xml2text(word.read(name)) for name in names).rstrip()


def _rows(text: str) -> Iterator[dict[str, Any]]:
    """Each row with its column names and its line. CSVLoader knows neither lines nor delimiters."""
    lines = text.removeprefix("\ufeff").splitlines(keepends=True)
    sample = lines[:200]
    delimiter = max(",;\t|", key=lambda mark: sum(len(row) > 1 for row in csv.reader(sample, delimiter=mark)))
    reader, rows, line = csv.reader(lines, delimiter=delimiter), [], 1
    for cells in reader:
        rows.append((line, [cell.strip() for cell in cells]))
        line = reader.line_num + 1
    filled = [sum(map(bool, cells)) for _, cells in rows]
    # Spreadsheets put titles above the header, which fill fewer cells than the table does.
    start = next((at for at, count in enumerate(filled) if count > max(filled[:50]) / 2), 0)
    following = rows[start + 1][1] if start + 1 < len(rows) else []
    if (
        following
        and not all(rows[start][1][1:])
        and all(following)
        and not re.search(r"\d", "".join(following))
    ):
        start += 1  # the row above only groups the columns
    header = rows[start][1] if rows else []
    for at, (line, cells) in enumerate(rows):
        names = header + [""] * len(cells) if at > start else [""] * len(cells)
        if (at != start or len(rows) == start + 1) and cells[:1] != ["sep="]:
            pairs = [
                f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell
            ]
            yield {"text": "; ".join(pairs), "line": line}
