"""What every reader is given, and what it gives back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from ...state import limits
from ...state.errors import InputError
from ..text import one_line
from .files import Warn, check_size

OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file that has a password


class Part(NamedTuple):
    text: str
    page: int | None = None
    sheet: str | None = None
    cells: str | None = None
    ocr: bool = False


@dataclass
class Source:
    name: str
    data: bytes
    warn: Warn
    progress: Callable[[int, int], None] = lambda done, total: None
    left_out: set[str] = field(default_factory=set)  # what a person sees, and the text lacks
    hidden: set[str] = field(default_factory=set)  # what the file holds, and a person does not see
    attachments: list[tuple[str, bytes | None]] = field(default_factory=list)

    def archive(self, most_markup: int = limits.MARKUP_BYTES) -> ZipFile:
        """The file as a zip, once the sizes in its index are within the limits."""
        if self.data.startswith(OLD_OFFICE):
            raise InputError(
                f"{self.name}: it needs a password, or has an old format. Save a new copy without a password."
            )
        archive = ZipFile(BytesIO(self.data))
        members = archive.infolist()
        check_size(self.name, sum(m.file_size for m in members), limits.UNPACKED_BYTES, "the unpacked file")
        markup = sum(m.file_size for m in members if _is_markup(archive.open(m).read(16)))
        check_size(self.name, markup, most_markup, "the unpacked text with its markup")
        return archive

    def check_length(self, characters: int, most: int) -> None:
        if characters > most:
            raise InputError(f"{self.name}: it holds over {most:,} characters. Give a part of it.")


def _is_markup(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1] in (b"<", b"")


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in cells) + " |"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with the first row as the header. A title that fills a row alone goes above it."""
    rows = [row for row in rows if any(map(str.strip, row))]
    if not rows:
        return ""
    width = max(map(len, rows))
    titled = width > 2 and len(rows) > 2 and not any(rows[0][1:]) and any(rows[1][1:])
    header, *body = ([*row, *[""] * (width - len(row))] for row in rows[titled:])
    title = f"{one_line(rows[0][0])}\n\n" if titled else ""
    return title + "\n".join(map(table_row, [header, ["---"] * width, *body]))


def spanned(text: str) -> str:
    """What a merged cell shows in its further rows and columns: a label again, but not a paragraph."""
    return text if len(text) <= 60 else ""


def struck(text: str) -> str:
    return text.replace(core, f"~~{core}~~", 1) if (core := text.strip()) else text


def raised(text: str) -> str:
    """Run together, a power or a footnote's mark would be a figure's last digit."""
    return f"^{text}" if re.match(r"[-−\d]", text) else text


def joined(runs: Iterable[str]) -> str:
    """Neighbours that are struck out share one pair of marks."""
    return re.sub(r"~~( ?)~~", r"\1", "".join(runs))


def is_white(colour: str | None) -> bool:
    """Of a colour that ends in six hexadecimal digits. Nearly white cannot be read on paper either."""
    return bool(re.search(r"(?i)(f[0-9a-f]){3}$", colour or ""))
