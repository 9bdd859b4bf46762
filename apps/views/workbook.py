"""Excel files, whose numbers are numbers and whose text is never a formula."""

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from rich.cells import cell_len

from ...services.tables import cell_text, read_values
from ...services.text import safe
from ...state.errors import RunError

LONGEST_TEXT, DIGITS, ROWS, COLUMNS = 32_767, 15, 1_048_576, 16_384  # Excel's limits
WIDEST = 60
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?)?")


class Formatted(NamedTuple):
    value: int | float
    format: str  # Excel's


def workbook(
    sheets: Mapping[str, Sequence[Sequence[Any]]], fills: Mapping[tuple[str, int, int], str] | None = None
) -> bytes:
    """Each sheet's first row is its header. A cell is None, text, a boolean, a number, a date or `Formatted`.

    `fills` has colours for cells, by their sheet, row and column.
    """
    from xlsxwriter import Workbook

    file, taken = io.BytesIO(), {"history"}  # Excel keeps that name for itself
    with Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        styles: dict[tuple[str, bool, str | None], Any] = {}
        for name, rows in sheets.items():
            if len(rows) > ROWS or max(map(len, rows), default=0) > COLUMNS:
                raise RunError(f"{name} has more rows or columns than a sheet can hold. Save it as CSV.")
            sheet, widths = book.add_worksheet(sheet_name(name, taken)), {}
            for y, row in enumerate(rows):
                for x, (value, format_) in enumerate(map(_cell, row)):
                    fill = (fills or {}).get((name, y, x))
                    if (key := (format_, y == 0, fill)) not in styles:
                        look = {
                            "bold": y == 0,
                            "bottom": int(y == 0),
                            "valign": "top",
                            "text_wrap": format_ == "@",
                        } | ({"bg_color": fill} if fill else {})
                        styles[key] = book.add_format({"num_format": format_, **look})
                    if value is not None:
                        (sheet.write_string if isinstance(value, str) else sheet.write)(
                            y, x, value, styles[key]
                        )
                        widths[x] = max(widths.get(x, 6), _width(value, format_))
            for x, width in widths.items():
                sheet.set_column(x, x, min(width + 3, WIDEST))
            sheet.freeze_panes(1, 0)
    return file.getvalue()


def typed_rows(rows: Sequence[Sequence[str]]) -> list[list[Any]]:
    """An answer's table, with a value in the place of each cell below the header that has just one reading."""
    values = read_values([cell.strip() for row in rows[1:] for cell in row])
    codes = {x for row in rows[1:] for x, cell in enumerate(row) if re.fullmatch(r"0\d+", cell.strip())}

    def typed(x: int, cell: str) -> Any:
        if cell.lower() in ("true", "false"):
            return cell.lower() == "true"
        if x in codes or cell not in values:
            return cell or None
        value, unit = values[cell]
        if isinstance(value, datetime):
            return value.date() if value.time() == time() else value
        return _number(cell, Decimal(value), unit)

    return [
        *map(list, rows[:1]),
        *([typed(x, cell.strip()) for x, cell in enumerate(row)] for row in rows[1:]),
    ]


def result_rows(result: Mapping[str, Any]) -> list[list[Any]]:
    """A query's result, with its dates as dates."""

    def dated(value: Any) -> Any:
        if isinstance(value, str) and (found := ISO_DATE.fullmatch(value)):
            with suppress(ValueError):
                return (datetime if found[1] else date).fromisoformat(value)
        return value

    return [result["columns"], *([*map(dated, row)] for row in result["rows"])]


def _number(cell: str, number: Decimal, unit: str) -> Formatted | str:
    """In a format that shows it as it was written."""
    if len(number.as_tuple().digits) > DIGITS:
        return cell
    shown = (number * 100).normalize() if unit == "%" else number
    decimals = max(0, -int(shown.as_tuple().exponent))
    is_grouped = abs(shown) >= 1000 and not re.search(r"\d{4}", cell)
    format_ = ("#,##0" if is_grouped else "0") + ("." + "0" * decimals if decimals else "")
    if unit == "%":
        format_ += "%"
    elif unit:
        space = " " * (f"{unit} " in cell or f" {unit}" in cell)
        format_ = (
            f'{format_}"{space}{unit}"'
            if re.search(r"\d", cell.partition(unit)[0])
            else f'"{unit}{space}"{format_}'
        )
    return Formatted(
        float(number) if number % 1 else int(number), f"{format_};({format_})" if "(" in cell else format_
    )


def _cell(value: Any) -> tuple[Any, str]:
    """With its format. What Excel would change is written as text."""
    match value:
        case Formatted():
            return value
        case None | bool():
            return value, "General"
        case date() if value.year >= 1900:
            return value, "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime) else "yyyy-mm-dd"
        case int() if abs(value) < 10**DIGITS:
            return value, "0"
        case float() | Decimal() if math.isfinite(value):
            return value, "General"
    text = (
        safe(cell_text(value) if isinstance(value, list | dict) else str(value))
        .encode(errors="replace")
        .decode()
    )
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…", "@"


def _width(value: Any, format_: str) -> int:
    if isinstance(value, str):
        return max(map(cell_len, value[:1_000].split("\n")))
    return len(format_) if isinstance(value, date) else len(f"{value:,.0f}") + len(format_.partition(";")[0])


def sheet_name(name: str, taken: set[str]) -> str:
    legal = " ".join(re.sub(r"[\[\]:*?/\\]", " ", safe(name)).split())[:31].strip("' ") or "Sheet"
    choices: Iterable[str] = (legal, *(f"{legal[:26]} {n}" for n in range(2, len(taken) + 2)))
    free = next(choice for choice in choices if choice.lower() not in taken)
    taken.add(free.lower())
    return free
