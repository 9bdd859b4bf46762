"""The cells of an .ods file."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from itertools import product
from zipfile import ZipFile

from .number_formats import LAST_DAY, Cell
from .office import Element, attribute, note_extras, xml
from .open_document import Styles
from .source import Source, struck
from .workbooks import UNSEEN, Sheet, check_cells

DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def ods(source: Source, archive: ZipFile) -> Iterator[Sheet]:
    note_extras(source, archive)
    content = xml(archive, "content.xml")
    styles = Styles(content, xml(archive, "styles.xml"))
    styles.apply(content, source, struck)
    source.left_out.update("comments" for _ in content.iter("{*}annotation"))
    null_date = content.find("{*}body/*/{*}calculation-settings/{*}null-date")
    epoch = datetime.fromisoformat(attribute(null_date, "date-value", "1899-12-30"))

    for table in content.iterfind("{*}body/{*}spreadsheet/{*}table"):
        sheet, count = Sheet(attribute(table, "name"), styles.of(table).get("display") == "false"), 0
        defaults = {}
        for span, column in _counted(table.iter("{*}table-column"), "columns"):
            sheet.hidden_columns.update(span[: 2**14] if _is_hidden(column) else ())
            defaults |= dict.fromkeys(span[: 2**10], attribute(column, "default-cell-style-name"))
        for rows, row in _counted(table.iter("{*}table-row"), "rows"):
            sheet.hidden_rows.update(rows[: 2**20] if _is_hidden(row) else ())
            for columns, element in _counted(row, "columns"):
                if not element.tag.endswith("}table-cell"):
                    continue
                look = styles.named(attribute(element, "style-name", defaults.get(columns[0], "")))
                if not (cell := _cell(element, look, epoch if styles.is_date(look) else None)):
                    continue
                check_cells(count := count + len(rows) * len(columns), source)
                if not sheet.rows[rows[0]] and look.get("font-weight") == "bold":
                    sheet.bold.add(rows[0])
                for at, column in product(rows, columns):
                    sheet.rows[at][column] = cell
                high, wide = (
                    int(attribute(element, f"number-{a}-spanned", "1")) for a in ("rows", "columns")
                )
                if high * wide > 1:
                    sheet.merged.append(
                        (range(rows[0], rows[0] + high), range(columns[0], columns[0] + wide))
                    )
        yield sheet


def _counted(elements: Iterable[Element], what: str) -> Iterator[tuple[range, Element]]:
    at = 0
    for element in elements:
        yield range(at, at := at + int(attribute(element, f"number-{what}-repeated", "1"))), element


def _is_hidden(element: Element) -> bool:
    return attribute(element, "visibility", "visible") != "visible"


def _cell(element: Element, look: dict[str, str], epoch: datetime | None) -> Cell | None:
    """With an `epoch`, its format is a date's, so that a number counts the days since then."""
    lines = ["".join(line.itertext()) for line in element.iterchildren("{*}p")]
    day, number = attribute(element, "date-value"), attribute(element, "value")
    # A program that writes a value need not write how it is shown.
    text = "\n".join(lines) if lines else day or number
    is_struck = Styles.is_struck(look)
    if not text:
        return None
    if Styles.is_unseen(look):
        return Cell(text, UNSEEN)
    if day:
        return _date(datetime.fromisoformat(day).replace(microsecond=0), is_struck)
    if number and epoch and 0 <= float(number) < LAST_DAY:
        return _date(epoch + timedelta(seconds=round(float(number) * 86400)), is_struck)
    if number:
        return Cell(float(number), "General", is_struck, text)
    if span := DURATION.fullmatch(attribute(element, "time-value")):
        seconds = int(span[2]) * 3600 + int(span[3]) * 60 + float(span[4])
        return Cell(timedelta(seconds=-seconds if span[1] else seconds), "General", is_struck, text)
    truth = attribute(element, "boolean-value")
    return Cell(truth == "true" if truth else text, "General", is_struck, text)


def _date(moment: datetime, is_struck: bool) -> Cell:
    return (
        Cell(moment.date(), "ymd", is_struck) if moment.time() == time() else Cell(moment, "ymdhs", is_struck)
    )
