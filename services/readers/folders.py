"""Which of a folder's files are read."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TypeVar

from ...state import limits
from ...state.errors import InputError
from .files import Warn, read_text
from .secrets import WHY, has_secret_name

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORED = "a .gitignore lists it. To have it read, name it with --docs."
P = TypeVar("P", bound=PurePath)


def walk(folder: Path, warn: Warn) -> Iterator[tuple[Path, str]]:
    """Each file, with the reason not to read it if there is one. Hidden files are passed over."""
    from pathspec import GitIgnoreSpec

    root = folder.resolve()
    top = next((each for each in [root, *root.parents] if os.path.lexists(each / ".git")), Path(root.anchor))

    @cache
    def rules(parent: Path) -> GitIgnoreSpec:
        file = parent / ".gitignore"
        try:
            text = read_text(file, limits.FILE_BYTES, warn) if os.path.isfile(file) else ""  # noqa: PTH113
            spec = GitIgnoreSpec.from_lines(text.splitlines())
        except ValueError as error:
            # To go on without the rules would read what they keep private.
            raise InputError(f"{file} cannot be used ({error}). Mend it, or name the files.") from None
        if parent not in root.parents:
            return spec
        named = f"{root.relative_to(parent).as_posix()}/"  # so a rule against the folder itself is overruled
        return GitIgnoreSpec([rule for rule in spec.patterns if not rule.match_file(named)])

    def is_ignored(path: Path) -> bool:
        above = {parent: rules(parent) for parent in path.parents[: len(path.parts) - len(top.parts)]}
        return is_listed(path, above, is_folder=os.path.isdir(path))  # noqa: PTH112

    def objection(path: Path) -> str:
        if has_secret_name(path.name) and not path.is_dir():
            return WHY
        if is_ignored(path):
            return IGNORED
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(root):
                return "it is a link that leads out of the folder."
            way = [target, *target.parents][: len(target.parts) - len(root.parts)]
            if has_secret_name(target.name) or any(is_hidden(each) or is_ignored(each) for each in way):
                return "it is a link to something hidden, ignored or secret."
        return "" if path.is_file() or path.is_dir() else "it is not a regular file."

    def inside(parent: Path) -> Iterator[tuple[Path, str]]:
        try:
            paths = sorted(parent.iterdir(), key=lambda path: (path.is_dir(), path.name))
        except OSError as error:
            yield parent, f"{error.strerror}."
            return
        for path in paths:
            if is_hidden(path) and (path.is_dir() or not has_secret_name(path.name)):
                continue
            if (why := objection(path)) or path.is_file():
                yield path, why
            elif not path.is_symlink():
                yield from inside(path)

    return ((folder / path.relative_to(root), why) for path, why in inside(root))


def is_listed(path: P, rules: Mapping[P, "GitIgnoreSpec"], *, is_folder: bool) -> bool:
    """`rules` has each folder's .gitignore. The nearest that speaks of the path decides."""
    verdicts = (
        spec.check_file(path.relative_to(parent).as_posix() + "/" * is_folder).include
        for parent in path.parents
        if (spec := rules.get(parent))
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def is_hidden(path: PurePath) -> bool:
    """With what Windows hides: the lock of an open Office file, and a folder's settings."""
    return path.name.startswith((".", "~$")) or path.name.lower() in ("thumbs.db", "desktop.ini")
