"""Which of a folder's files are read."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ...state import limits
from ...state.errors import InputError
from .files import Warn, read_text


def walk(folder: Path, warn: Warn) -> Iterator[Path]:
    from pathspec import GitIgnoreSpec

    root = folder.resolve()

    @cache
    def rules(parent: Path) -> GitIgnoreSpec:
        file = folder / parent / ".gitignore"
        try:
            text = read_text(file, limits.FILE_BYTES, warn) if file.is_file() else ""
            return GitIgnoreSpec.from_lines(text.splitlines())
        except ValueError as error:
            # To go on without the rules would read what they keep private.
            raise InputError(f"{file} cannot be used ({error}). Mend it, or name the files.") from None

    def private(inside: Path) -> bool:
        slash = "/" if (folder / inside).is_dir() else ""
        verdicts = (
            rules(parent).check_file(inside.relative_to(parent).as_posix() + slash).include
            for parent in inside.parents
        )
        return inside.name.startswith(".") or next((v for v in verdicts if v is not None), False)

    for parent, folders, files in os.walk(
        folder, onerror=lambda error: warn(f"Left out {error.filename}: {error.strerror}.")
    ):
        here = Path(parent).relative_to(folder)
        folders[:] = sorted(name for name in folders if not private(here / name))
        for name in sorted([*folders, *(name for name in files if not private(here / name))]):
            path = Path(parent, name)
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(root):
                warn(f"Left out {path}: it is a link that leads out of the folder.")
            elif (inside := target.relative_to(root)) != here / name and any(
                map(private, [inside, *inside.parents])
            ):
                warn(f"Left out {path}: it is a link to something hidden or ignored.")
            elif path.is_file():
                yield path
            elif not path.is_dir():
                warn(f"Left out {path}: it is not a regular file.")
