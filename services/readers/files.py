"""Bytes on disk to text."""

from collections.abc import Callable
from pathlib import Path

from ...state.errors import InputError

Warn = Callable[[str], None]


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if len(data) > most:
        raise InputError(f"{path}: the file is larger than {most // 10**6} MB. Give a smaller one.")
    return data


def encoding_of(data: bytes, name: str, warn: Warn) -> str:
    """Any encoding that is not Unicode is a guess, and is said to be."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if not encoding:
        raise InputError(f"{name}: this is not text in a known encoding. Save it as UTF-8.")
    if not encoding.lower().startswith(("utf", "ascii")):
        warn(f"{name} is not UTF-8, and was read as {encoding}. If its text looks wrong, save it as UTF-8.")
    return encoding


def read_text(path: Path, most: int, warn: Warn) -> str:
    data = read_bytes(path, most)
    text = data.decode(encoding_of(data, str(path), warn))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
