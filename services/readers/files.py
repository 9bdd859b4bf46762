"""Bytes to text."""

import re
from collections.abc import Callable
from io import BytesIO, TextIOWrapper
from pathlib import Path

from ...state.errors import InputError

Warn = Callable[[str], None]
LeaveOut = Callable[[str, str], None]  # a file's name, and why it is not read

COLOUR_CODE = re.compile(rb"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")


def check_size(name: str, size: int, most: int, what: str = "the file") -> None:
    if size > most:
        raise InputError(f"{name}: {what} is larger than {most // 10**6} MB. Give a smaller one.")


def read_bytes(path: Path, most: int) -> bytes:
    try:
        check_size(str(path), path.stat().st_size, most)
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    check_size(str(path), len(data), most)  # a pipe has no size beforehand
    return data


def decode(data: bytes, name: str, warn: Warn) -> str:
    """Lines end in \\n. Any encoding that is not Unicode is a guess, and is said to be."""
    import chardet

    data = COLOUR_CODE.sub(b"", data)
    encoding = chardet.detect(
        data, max_bytes=len(data) or 1, no_match_encoding=None, encoding_era=chardet.EncodingEra.MODERN_WEB
    )["encoding"]
    if not encoding:
        raise InputError(f"{name}: this is not text in a known encoding. Save it as UTF-8.")
    if not encoding.lower().startswith(("utf", "ascii")):
        warn(f"{name} is not UTF-8, and was read as {encoding}. If its text looks wrong, save it as UTF-8.")
    return TextIOWrapper(BytesIO(data), encoding, "replace").read()


def read_text(path: Path, most: int, warn: Warn) -> str:
    return decode(read_bytes(path, most), str(path), warn)
