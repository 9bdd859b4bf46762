"""A cell's value, as its format shows it."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from html import escape
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZipFile

import anydoc

# Text in quotes or escaped, padding, and a colour, currency or condition.
LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|e[+-]|am/pm', re.IGNORECASE)
SPREADSHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
AT_ONCE = 20_000
LAST_DAY = 2_950_000  # in the year 9976


class Cell(NamedTuple):
    value: Any
    style: str = "General"
    is_struck: bool = False
    text: str | None = None  # where the file itself says what is shown


@cache
def _codes(style: str) -> str:
    return LITERAL.sub("", style).lower()


def typed(number: float, style: str, is_1904: bool, is_struck: bool = False) -> Cell:
    """Only its format makes a number a date, a time or a duration."""
    codes, value = _codes(style), number
    if re.search("[dmyhs]", codes) and abs(number) < LAST_DAY:
        span = timedelta(seconds=round(number * 86400))
        if "[" in codes or number < 0:
            value = span
        else:
            # Excel believes in 29 February 1900.
            moment = (datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 + (number < 60))) + span
            if re.search("[hs]", codes) and not re.search("[dy]|mmm", codes):  # only there is m a minute
                value = moment.time()
            else:
                value = moment.date() if moment.time() == time() else moment
    return Cell(value, style, is_struck)


def plain(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def shown(cells: Sequence[Cell]) -> list[str]:
    """Dates are written year first, since 01/02 is another day in another country."""
    styled = list({(cell.value, cell.style) for cell in cells if _needs_format(cell)})
    texts: dict[tuple[Any, str], str] = {}
    for start in range(0, len(styled), AT_ONCE):
        some = styled[start : start + AT_ONCE]
        texts |= zip(some, _formatted(some), strict=True)
    return [texts[cell.value, cell.style] if _needs_format(cell) else _unformatted(cell) for cell in cells]


def _needs_format(cell: Cell) -> bool:
    if cell.style in ("General", "@") or cell.text is not None:
        return False
    return type(cell.value) is float or (
        type(cell.value) is str and ('"' in cell.style or ";;" in cell.style)
    )


def _unformatted(cell: Cell) -> str:
    value, style, _, text = cell
    if text is not None:
        return _signed(text, value)
    if isinstance(value, float):
        return plain(value) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date) and not re.search("[hs]", codes := _codes(style)):
        return plain(value)[: 10 if "d" in codes or not codes else 7 if "m" in codes else 4]
    if isinstance(value, datetime | time | timedelta) and "s" not in _codes(style):
        return plain(value)[:-3]
    return plain(value).strip()


def _formatted(cells: list[tuple[Any, str]]) -> list[str]:
    """anydoc knows the whole language of formats, and speaks it for a workbook alone. So it is given one."""
    styles = {style: at for at, style in enumerate({style for _, style in cells})}
    formats = "".join(
        f'<numFmt numFmtId="{200 + at}" formatCode="{escape(style)}"/>' for style, at in styles.items()
    )
    uses = "".join(f'<xf numFmtId="{200 + at}"/>' for at in styles.values())
    rows = "".join(
        f'<row><c><v>0</v></c><c s="{styles[style]}" t="{"str" if type(value) is str else "n"}">'
        f"<v>{escape(str(value))}</v></c></row>"
        for value, style in cells
    )
    members = {
        "xl/workbook.xml": f'<workbook {SPREADSHEET} xmlns:r="{RELATION}">'
        '<sheets><sheet name="a" r:id="a"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="a" Type="{RELATION}/worksheet" Target="a.xml"/></Relationships>',
        "xl/styles.xml": f"<styleSheet {SPREADSHEET}><numFmts>{formats}</numFmts><cellXfs>{uses}</cellXfs></styleSheet>",
        "xl/a.xml": f"<worksheet {SPREADSHEET}><sheetData>{rows}</sheetData></worksheet>",
    }
    with ZipFile(file := BytesIO(), "w") as book:
        for name, content in members.items():
            book.writestr(name, content)
    grid: Any = anydoc.to_document(file.getvalue(), "xlsx").blocks[-1].table
    texts = []
    for (value, _), row in zip(cells, grid.grid, strict=True):
        runs = (run for slot in row[1:] for block in slot.cell.blocks for run in block.content)
        text = " ".join("".join(run.text or " " for run in runs).split())
        texts.append(_signed(text, value))
    return texts


def _signed(text: str, value: Any) -> str:
    """A format may show a loss by its colour alone."""
    is_bare = re.fullmatch(r"[\d\s.,%$€£¥]+", text) and re.search("[1-9]", text)
    return f"-{text}" if type(value) is float and value < 0 and is_bare else text
