"""`--output`: a path is tried before any model is called, and its file is written whole or not at all."""

import errno
import os
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from ...state.errors import InputError, RunError

if TYPE_CHECKING:
    from ...runs.saved import Saved

FORMATS = {".html": "html", ".htm": "html", ".md": "md", ".markdown": "md", ".docx": "docx"}
TABLES = (".csv", ".tsv", ".xlsx")


def form_of(path: Path) -> str | None:
    """The form that the answer must have to be saved there. None where any will do."""
    if path.suffix.lower() in FORMATS:
        return None
    from ..views.deliverable import form_for, kind_of

    if not kind_of(path):
        raise InputError(
            f"--output {path}: its ending names no format that can be written. "
            "Use .md, .html, .docx, .xlsx, .csv, .json, .txt or that of a source file."
        )
    return form_for(path)


def check(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    with _refusing(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if path.exists() and any(each and _holds(each, path) for each in inputs):
            raise OSError(errno.EEXIST, "the run reads it")
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        if path.is_file() or not path.exists():
            with _draft(path) as draft:
                draft.touch(exist_ok=False)


def spare_documents(path: Path, saved: "Saved") -> None:
    """A saved run knows its documents by their names alone."""
    if path.is_file() and path.name in (PurePath(entry["name"]).name for entry in saved.state.library):
        raise InputError(f"Cannot write {path} (the run read a file of that name). Choose another --output.")


def write(path: Path, data: bytes) -> None:
    with _refusing(path):
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(data)
            return
        with _draft(path) as draft:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path.resolve())


def content(saved: "Saved", path: Path, warn: Callable[[str], None]) -> bytes:
    """The answer alone, in the format that the path's ending names."""
    from ..views import deliverable, export, table
    from ..views.memo import Memo

    if format := FORMATS.get(suffix := path.suffix.lower()):
        return export.render(saved, format, with_record=False)
    if saved.run.kind == "extract" and suffix in TABLES:
        if suffix == ".xlsx":
            return table.as_xlsx(saved)
        return table.as_csv(saved, "\t" if suffix == ".tsv" else ",")
    return deliverable.deliverable(Memo.of(saved), path, warn)


def save_answer(saved: "Saved", path: Path, warn: Callable[[str], None]) -> None:
    """Models have been called by now, so a fault is no InputError."""
    from ..views import deliverable

    again = f"convener resume {saved.run.id}"
    try:
        write(path, content(saved, path, warn))
    except InputError as error:
        raise RunError(f"{error} The run is saved: {again} --output FILE") from None
    except RunError as error:
        ask = f'{again} --say "Give it as {deliverable.form_for(path)}" --output {quoted(path)}'
        raise RunError(f"{path} was not written, as {error}. To ask again: {ask}") from None


def quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def _holds(given: Path, path: Path) -> bool:
    return given.exists() and (given.samefile(path) or given.resolve() in path.resolve().parents)


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    draft = path.resolve().with_name(f".convener-{secrets.token_hex(4)}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:  # the second is a loop of links
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else None
        cause = cause or getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {path} ({cause}). Choose another --output.") from None
