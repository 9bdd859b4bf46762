"""A workbook: a document for each sheet, with row N on line N, and the same cells unformatted."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import product

from ...state import limits
from ...state.errors import InputError
from ..text import one_line
from . import html
from .files import decode
from .number_formats import Cell, plain, shown
from .ods import ods
from .source import OLD_OFFICE, Part, Source, spanned, struck, table_row
from .workbooks import UNSEEN, Sheet, check_cells, xls, xlsx

NOTHING = Cell("")
THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*")


def read(source: Source) -> Iterator[Part]:
    if source.data.startswith(OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") not in source.data:
        sheets = xls(source)
    elif source.name.lower().endswith(".xls") and not source.data.startswith((b"PK", OLD_OFFICE)):
        yield _export(source)
        return
    else:
        archive = source.archive(limits.WORKBOOK_MARKUP_BYTES)
        sheets = ods(source, archive) if "content.xml" in archive.namelist() else xlsx(source, archive)
    for sheet in sheets:
        if sheet.is_hidden:
            source.hidden.add(f"sheet {sheet.name}")
        else:
            yield _part(sheet, source)


def _export(source: Source) -> Part:
    """Many programs export a web page or plain text under the suffix .xls."""
    text = decode(source.data, source.name, source.warn)
    if re.search(r"<(\w+:)?Workbook\b", text[:2000]):
        raise InputError(f"{source.name}: it is in Excel's XML format of 2003. Save it as .xlsx or CSV.")
    source.warn(f"{source.name} is text, and no workbook, so it cannot be queried. Save it as .xlsx or CSV.")
    return Part(html.markdown(text, source) if text.lstrip().startswith("<") else text)


def _part(sheet: Sheet, source: Source) -> Part:
    rows = _visible(sheet, source)
    columns = [
        n for n in range(max(map(max, rows.values()), default=-1) + 1) if n not in sheet.hidden_columns
    ]
    check_cells(max(len(rows) * len(columns), max(rows, default=0)), source)
    texts = iter(shown([cell for row in rows.values() for cell in row.values()]))
    records = csv.writer(cells := StringIO())
    lines: list[str] = []
    width = characters = 0
    for at, row in rows.items():
        gap = range(len(lines), at)
        own = {
            n: struck(next(texts).replace("~~", "")) if cell.is_struck else next(texts)
            for n, cell in row.items()
        }
        line = [own.get(n, "") for n in columns]
        while line and not line[-1]:
            line.pop()
        empty = sum(n not in sheet.hidden_rows for n in gap)
        # After a gap, figures go on with the table above. Words begin something new.
        if empty and not (len(line) <= width and any(type(cell.value) is float for cell in row.values())):
            width = 0
        lines += ["| |" if width else ""] * len(gap)
        if width or sum(map(bool, line)) > 1:  # a rule under the header would push each row a line down
            width = width or len(line)
            lines.append(table_row([*line, *[""] * (width - len(line))]))
        else:  # a title, or a list of one column
            lines.append(one_line("".join(line)))
        source.check_length(characters := characters + len(lines[-1]), limits.TABLE_TEXT)
        records.writerows([["", ""]] * empty)
        if values := {n: _value(cell) for n, cell in row.items() if not cell.is_struck}:
            stands_out = at in sheet.bold and at + 1 not in sheet.bold
            records.writerow(["+" * stands_out + str(at + 1), *(values.get(n, "") for n in columns)])
    return Part("\n".join(lines), sheet=sheet.name, cells=cells.getvalue())


def _value(cell: Cell) -> str:
    """The number 1.234 is a fraction. The text may be a thousand and more, and is marked as Excel marks text."""
    if isinstance(cell.value, str) and THOUSANDS.fullmatch(cell.value):
        return f"'{cell.value.strip()}"
    return plain(cell.value)


def _visible(sheet: Sheet, source: Source) -> dict[int, dict[int, Cell]]:
    """A merged label is repeated, but not a title, nor an amount, which would then count twice."""
    first, count = min((min(row) for row in sheet.rows.values() if row), default=0), 0
    for rows, columns in sheet.merged:
        row = sheet.rows.get(rows[0], {})
        cell = row.get(columns[0], NOTHING)
        is_title = len(row) == 1 and columns[0] == first and len(columns) > 1
        check_cells(count := count + len(rows) * len(columns), source)
        for at, column in product(rows, columns):
            if cell.value and type(cell.value) is not float and spanned(str(cell.value)) and not is_title:
                sheet.rows[at][column] = cell
            elif (at, column) != (rows[0], columns[0]):
                sheet.rows.get(at, {}).pop(column, None)
    visible = {}
    for at, row in sorted(sheet.rows.items()):
        if row and at in sheet.hidden_rows:
            source.hidden.add(f"rows of sheet {sheet.name}")
            continue
        kept = {n: cell for n, cell in row.items() if n not in sheet.hidden_columns and cell.style != UNSEEN}
        if len(kept) < len(row):
            source.hidden.add(
                f"{'columns' if sheet.hidden_columns & row.keys() else 'cells'} of sheet {sheet.name}"
            )
        if kept := {n: cell for n, cell in kept.items() if str(cell.value).strip()}:
            visible[at] = kept
    return visible
