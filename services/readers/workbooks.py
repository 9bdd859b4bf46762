"""The cells of .xlsx and .xls files, with what hides, strikes or merges them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from io import StringIO
from typing import Any
from zipfile import ZipFile

import lxml.etree as etree
import xlrd
import xlrd.formatting

from ...state import limits
from ...state.errors import InputError
from .number_formats import Cell, typed
from .office import Element, attribute, is_on, links, note_extras, xml
from .source import Source, is_white, joined, raised, struck

# Those that a file uses without spelling them out. xlrd lacks the dates and times of East Asia and Thailand.
FORMATS = {
    **dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 75), 77, 81], "yyyy-mm-dd"),
    **dict.fromkeys([32, 33, 75, 76], "h:mm:ss"),
    **xlrd.formatting.std_format_strings,
}
UNSEEN = ";;;"  # the format that shows nothing


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    is_hidden: bool = False
    rows: dict[int, dict[int, Cell]] = field(default_factory=lambda: defaultdict(dict))
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    bold: set[int] = field(default_factory=set)  # the rows whose first value is
    merged: list[tuple[range, range]] = field(default_factory=list)


def check_cells(count: int, source: Source) -> None:
    if count > limits.SHEET_CELLS:
        raise InputError(f"{source.name}: a sheet spans over {limits.SHEET_CELLS:,} cells. Save it as CSV.")


def _stream(archive: ZipFile, member: str, *tags: str) -> Iterator[Element]:
    for _, element in etree.iterparse(
        archive.open(member), tag=[f"{{*}}{t}" for t in tags], resolve_entities=False
    ):
        yield element
        element.clear()


def xlsx(source: Source, archive: ZipFile) -> Iterator[Sheet]:
    note_extras(source, archive)
    if any(b"txBody" in archive.read(name) for name in archive.namelist() if name.startswith("xl/drawings/")):
        source.left_out.add("text boxes")
    book, members = xml(archive, "xl/workbook.xml"), links(archive, "xl/workbook.xml")
    is_1904 = attribute(book.find("{*}workbookPr"), "date1904") in ("1", "true")
    shared = next((name for name in members.values() if name.lower().endswith("sharedstrings.xml")), None)
    strings = [_string(item) for item in _stream(archive, shared, "si")] if shared else []
    looks = _looks(xml(archive, "xl/styles.xml"))
    bold = {at for at, look in looks.items() if look[3]}

    def read(cell: Element, is_painted: bool) -> Cell | None:
        kind, value, formula = cell.get("t", "n"), None, None
        for child in cell:
            if child.tag.endswith("}v"):
                value = child.text
            elif child.tag.endswith("}f"):
                formula = f"={child.text or ''}"
            elif child.tag.endswith("}is"):
                value = _string(child)
        style, is_struck, is_unseen, _ = looks.get(cell.get("s", "0"), ("General", False, False, False))
        style = UNSEEN if is_unseen and not is_painted else style
        if not value and formula and kind != "str":  # a program that writes a formula seldom saves its result
            source.left_out.add("formulas' results, which were not saved")
            return Cell(formula)
        if not value:
            return None
        if kind == "n":
            return typed(float(value), style, is_1904, is_struck)
        if kind == "d":
            moment = datetime.fromisoformat(value if "-" in value else f"1899-12-31T{value}")
            epoch = datetime(1899, 12, 30 + (moment.year < 1900))
            days = (moment.replace(tzinfo=None) - epoch) / timedelta(days=1)
            return typed(days, "yyyy-mm-dd" if style == "General" else style, False, is_struck)
        return Cell(
            strings[int(value)] if kind == "s" else value == "1" if kind == "b" else value, style, is_struck
        )

    for entry in book.iterfind("{*}sheets/{*}sheet"):
        sheet, at = Sheet(entry.get("name"), entry.get("state", "visible") != "visible"), -1
        member = members[attribute(entry, "id")]
        # A table's style, or a rule, may put a colour behind white text.
        is_painted = any(look[2] for look in looks.values()) and bool(
            re.search(rb"tablePart |cfRule ", archive.read(member))
        )
        for element in () if sheet.is_hidden else _stream(archive, member, "row", "col", "mergeCell"):
            is_hidden = (
                element.get("hidden") in ("1", "true") or element.get("ht", element.get("width")) == "0"
            )
            if element.tag.endswith("}row"):
                at, column = int(element.get("r", at + 2)) - 1, -1
                sheet.hidden_rows.update([at] * is_hidden)
                for each in element.iterchildren("{*}c"):
                    column = _column(place.rstrip("0123456789")) if (place := each.get("r")) else column + 1
                    if len(each) and (cell := read(each, is_painted)):
                        if not sheet.rows[at] and each.get("s") in bold:
                            sheet.bold.add(at)
                        sheet.rows[at][column] = cell
            elif corners := re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)(\d+)", element.get("ref", "")):
                left, top, right, bottom = corners.groups()
                sheet.merged.append(
                    (range(int(top) - 1, int(bottom)), range(_column(left), _column(right) + 1))
                )
            elif is_hidden:
                sheet.hidden_columns.update(
                    range(int(element.get("min")) - 1, min(int(element.get("max")), 2**14))
                )
        yield sheet


@cache
def _column(letters: str) -> int:
    return (_column(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


def _string(item: Element) -> str:
    runs = [item.findtext("{*}t") or ""]
    for run in item.iterchildren("{*}r"):
        text = run.findtext("{*}t") or ""
        text = raised(text) if run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None else text
        runs.append(struck(text) if is_on(run.find("{*}rPr/{*}strike")) else text)
    text = re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), joined(runs))
    return re.sub("\r\n?", "\n", text)


def _looks(styles: Element) -> dict[str, tuple[str, bool, bool, bool]]:
    """Each style's number format, and whether it is struck out, white on white, and bold."""
    own = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
    fonts, fills, looks = dict(enumerate(styles.findall("{*}fonts/*"))), styles.findall("{*}fills/*"), {}

    def white(colour: Element) -> bool:
        is_paper = attribute(colour, "theme") == "0" and not float(attribute(colour, "tint", "0"))
        return is_paper or is_white(attribute(colour, "rgb"))

    def is_bare(fill: Element) -> bool:
        pattern = fill.find("{*}patternFill")
        return pattern is not None and (
            pattern.get("patternType", "none") == "none" or white(pattern.find("{*}fgColor"))
        )

    for at, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code, font = int(style.get("numFmtId", 0)), fonts.get(int(style.get("fontId", 0)), style)
        is_unseen = white(font.find("{*}color")) and is_bare(fills[int(style.get("fillId", 0))])
        looks[str(at)] = (
            own.get(code) or FORMATS.get(code, "General"),
            is_on(font.find("{*}strike")),
            is_unseen,
            is_on(font.find("{*}b")),
        )
    return looks


def xls(source: Source) -> Iterator[Sheet]:
    book: Any = xlrd.open_workbook(
        file_contents=source.data, formatting_info=True, ragged_rows=True, logfile=StringIO()
    )

    def read(cell: Any) -> Cell:
        look = book.xf_list[cell.xf_index]
        font = book.font_list[look.font_index]
        style = book.format_map[look.format_key].format_str or FORMATS.get(look.format_key, "General")
        if book.colour_map.get(font.colour_index) == (255, 255, 255) and not look.background.fill_pattern:
            style = UNSEEN
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return typed(float(cell.value), style, book.datemode, font.struck_out)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Cell(xlrd.error_text_from_code[cell.value])
        return Cell(
            bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, style, font.struck_out
        )

    for found in book.sheets():
        sheet = Sheet(found.name, bool(found.visibility))
        for at, row in enumerate(found.get_rows()):
            sheet.rows[at] = {column: read(cell) for column, cell in enumerate(row) if cell.value != ""}
            if (
                sheet.rows[at]
                and book.font_list[book.xf_list[row[min(sheet.rows[at])].xf_index].font_index].weight > 400
            ):
                sheet.bold.add(at)
        for (at, column), runs in found.rich_text_runlist_map.items():
            if cell := sheet.rows[at].get(column):
                fonts = {0: cell.is_struck} | {start: book.font_list[font].struck_out for start, font in runs}
                pieces = (
                    (cell.value[a:b], fonts[a]) for a, b in zip(fonts, [*list(fonts)[1:], None], strict=True)
                )
                sheet.rows[at][column] = Cell(
                    joined(struck(text) if out else text for text, out in pieces), cell.style
                )
        sheet.hidden_rows = {at for at, row in found.rowinfo_map.items() if row.hidden}
        sheet.hidden_columns = {at for at, column in found.colinfo_map.items() if column.hidden}
        sheet.merged = [(range(*edges[:2]), range(*edges[2:])) for edges in found.merged_cells]
        source.left_out.update(["comments"] * bool(found.cell_note_map))
        yield sheet
