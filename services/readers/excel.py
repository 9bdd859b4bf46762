"""A workbook: a document for each sheet, with row N on line N."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from itertools import repeat
from typing import Any

from openpyxl import load_workbook

from ...state import limits
from ..text import one_line
from .office import note_extras
from .source import Part, Source, table_row

UNCALCULATED = re.compile(rb"</f>\s*(?:<v\s*/>|<v></v>|</c>)")
# In a number's format: a currency, a colour or a condition, padding, text in quotes or escaped, a bare sign.
LITERAL = re.compile(r'\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|\\(.)|([$€£¥₩₹])')


def read(source: Source) -> Iterator[Part]:
    archive = source.archive(limits.WORKBOOK_MARKUP_BYTES)
    note_extras(source, archive)
    names = archive.namelist()
    if any(b"<xdr:txBody" in archive.read(name) for name in names if name.startswith("xl/drawings/")):
        source.left_out.add("text boxes")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on styles that openpyxl lacks
        book = load_workbook(BytesIO(source.data), read_only=True, data_only=True)
        # A program that writes a formula seldom saves its result. Only then is the file read twice.
        twice = any(UNCALCULATED.search(archive.read(name)) for name in names if "/worksheets/" in name)
        formulas = load_workbook(BytesIO(source.data), read_only=True) if twice else None
        parts, characters = [], 0
        for done, sheet in enumerate(book.worksheets, 1):
            if sheet.sheet_state == "visible":
                lines = []
                for line in _lines(sheet, formulas and formulas[sheet.title], source):
                    source.check_length(characters := characters + len(line) + 1)
                    lines.append(line)
                parts.append(Part("\n".join(lines).rstrip(), sheet=sheet.title))
            else:
                source.left_out.add(f"hidden sheet {sheet.title}")
            source.progress(done, len(book.worksheets))
    return iter(parts)


def _lines(sheet: Any, formulas: Any, source: Source) -> Iterator[str]:
    """A table has no rule under its header, which would push each row a line down."""
    width = gap = 0
    for row, written in zip(_rows(sheet), _rows(formulas) if formulas else repeat(()), strict=False):
        cells = [_shown(cell) for cell in row]
        for at, cell in enumerate(written):
            if cell.data_type == "f" and row[at].value is None and row[at].data_type != "str":
                cells[at] = str(getattr(cell.value, "text", cell.value))
                source.left_out.add("formulas' results, which were not saved")
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            gap += 1
            source.check_length(gap)
            continue
        # After a gap, figures go on with the table above. Words begin something new.
        if gap and not (len(cells) <= width and any(isinstance(cell.value, int | float) for cell in row)):
            width = 0
        yield from repeat("| |" if width else "", gap)
        gap = 0
        if width or sum(map(bool, cells)) > 1:
            width = width or len(cells)
            yield table_row([*cells, *[""] * (width - len(cells))])
        else:  # a title, or a list of one column
            yield one_line(cells[-1])


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    return sheet.iter_rows()


def _shown(cell: Any) -> str:
    """A number keeps all of its digits, and what its format adds to its meaning."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    style = (cell.number_format or "").partition(";")[0]
    if "%" in (digits := LITERAL.sub("", style)):
        return f"{value * 100:.15g}%"
    number = str(value) if isinstance(value, int) else f"{value:.15g}"
    unit = one_line("".join(map("".join, LITERAL.findall(style)))).strip("-().: ")
    if re.search(
        r"[0#],+(?![0#])", digits
    ):  # shown in thousands, with a "K" that the whole number must not get
        unit = re.sub(r"[^$€£¥₩₹]", "", unit)
    if unit:
        return f"{number} {unit}"
    return number.zfill(len(style)) if set(style) == {"0"} else number
