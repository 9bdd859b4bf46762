"""Bytes on disk to text."""

from collections.abc import Callable
from pathlib import Path

from charset_normalizer import from_bytes

from ...state.errors import InputError

# Wide enough for what people save, and narrow enough that a short file is not taken for a rare script.
LEGACY = [
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1251",
    "cp1250",
    "cp932",
    "euc_jp",
    "cp949",
    "gb18030",
    "big5",
]


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if len(data) > most:
        raise InputError(f"{path}: the file is larger than {most // 10**6} MB. Give a smaller one.")
    return data


def encoding_of(data: bytes, name: str, warn: Callable[[str], None]) -> str:
    """Any encoding that is not Unicode is a guess, and is said to be."""
    try:
        if b"\x00" not in data:
            data.decode("utf-8")
            return "utf-8-sig"
    except UnicodeDecodeError:
        pass
    guesses = from_bytes(data, cp_isolation=LEGACY)
    if not (best := guesses.best()) or "\x00" in str(best):
        raise InputError(f"{name}: this is not text in a known encoding. Save it as UTF-8.")
    # A few accents fit many code pages equally well, and Western is by far the most common.
    western = next((guess for guess in guesses if "cp1252" in guess.could_be_from_charset), None)
    encoding = (
        "cp1252"
        if western and western.chaos <= best.chaos + 0.05 and best.encoding == "cp1250"
        else best.encoding
    )
    if not encoding.startswith("utf"):
        warn(f"{name} is not UTF-8, and was read as {encoding}. If its text looks wrong, save it as UTF-8.")
    return encoding


def read_text(path: Path, most: int, warn: Callable[[str], None]) -> str:
    data = read_bytes(path, most)
    text = data.decode(encoding_of(data, str(path), warn))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
