"""A document as the table `grid`: each record's `line`, and its cells as text in `c0`, `c1`…"""

import csv
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...state import limits
from .sql import Database, first, literal
from .values import look

MOST_COLUMNS = 2_000
HEAD = 200_000  # characters, from which the separator is told
LONGEST_RECORD = 8_000_000
NO_SEPARATOR = "\x1f"  # for a list of one column
AS_TEXT = re.compile(r"'-?\d{1,3}\.\d{3}")  # a sheet's reader marks a text that would pass for a fraction


class Grid(NamedTuple):
    width: int
    exact: Container[int]  # the columns whose numbers a program wrote, so that 1.234 is a fraction
    tidy: bool  # it is a header and rows, and nothing else
    bold: Container[int] = ()  # the lines of a sheet that stand out as a header does


def load_grid(db: Database, entry: Mapping[str, Any], file: Path) -> Grid:
    """`file` is scratch space."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    if "cells" in entry:
        return _load_cells(db, entry["cells"], bool(entry.get("tidy")), file)
    text = entry["text"].removeprefix("\ufeff").removesuffix("\x1a")  # with which DOS ends a file
    start = entry.get("line") or 1
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    kind = limits.TABLE_SUFFIX.findall(entry["name"])[0].lower()
    if kind in ("jsonl", "ndjson"):
        width = _load_json(db, text, start, file)
        return Grid(width, exact=range(width), tidy=True)
    parquet = kind == "parquet"
    separator = "," if parquet else _separator(text[:HEAD], "\t,;|" if kind == "tsv" else ",;\t|")
    width = _load_lines(db, text, separator, start, file)
    width = width or _load_numbered(db, _records(text, separator, start), file)
    return Grid(width, exact=range(width) if parquet else (), tidy=parquet)


def _load_cells(db: Database, cells: str, tidy: bool, file: Path) -> Grid:
    """Those of a sheet or of an extracted table: CSV, with each record's line first.

    A line's number has a plus sign if its row is bold, and the next is not.
    """
    lines = (found[0] for found in re.finditer(r".*\n|.+", cells))
    width = _load_numbered(db, csv.reader(lines), file)
    exact = set(range(width))
    if not tidy and AS_TEXT.search(cells):
        for n in range(width):
            marked = f"regexp_full_match(c{n}, {literal(AS_TEXT.pattern)})"
            if first(db, f"UPDATE grid SET c{n} = c{n}[2:] WHERE {marked}") != (0,):
                exact.remove(n)
    return Grid(width, exact, tidy, {int(line) for line in re.findall(r"\n\+(\d+),", cells)})


def _separator(head: str, choices: str) -> str:
    """The one that gives the most lines the same number of cells."""
    if stated := re.match(r'"?sep=(.)"?\n', head):
        return stated[1]

    def score(separator: str) -> tuple[int, bool]:
        rows = [cells for _, *cells in islice(_records(head, separator, 1), 100) if any(cells) or cells[1:]]
        cut = [row for row in rows if len(row) > 1]
        is_decimal = separator == "," and cut != rows and all(look(",".join(row)) == "number" for row in cut)
        if is_decimal or len(cut) * 4 <= len(rows):
            return 0, False
        # Values hold commas more often than they hold the others.
        return max(Counter(map(len, cut)).values()), separator != ","

    best = max(choices, key=score)
    return best if score(best)[0] else NO_SEPARATOR


def _records(text: str, separator: str, start: int) -> Iterator[list[str]]:
    """Each after its line's number. A quote that is never closed spoils no other line."""
    lines, at = text.removesuffix("\n").split("\n"), 0
    while at < len(lines):
        rest, begun = (lines[n] + "\n" for n in range(at, len(lines))), at
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield [str(start + at), *cells]
                at = begun + reader.line_num
        except csv.Error:
            quoting = csv.QUOTE_NONE if lines[at].count('"') % 2 else csv.QUOTE_MINIMAL
            cells = next(csv.reader([lines[at]], delimiter=separator, skipinitialspace=True, quoting=quoting))
            yield [str(start + at), *cells]
            at += 1


def _load_lines(db: Database, text: str, separator: str, start: int, file: Path) -> int | None:
    """The quick way, for a file with one record on each line. DuckDB cannot number the lines of another."""
    import duckdb

    width = max(len(record) - 1 for record in islice(_records(text[:HEAD], separator, 1), 100)) or 1
    if f'{separator}  "' in text[:HEAD]:  # it sees no quote after two spaces
        return None
    _write(file, re.sub(r"\n(?=\n)", '\n""', text))  # DuckDB would skip an empty line
    try:
        _read(db, file, separator, width, f"row_number() OVER () + {start - 1}", numbered=False)
    except duckdb.Error:
        return None
    lines = text.count("\n") + (not text.endswith("\n"))
    return width if first(db, "SELECT count(*) FROM grid") == (lines,) else None


def _load_numbered(db: Database, records: Iterable[list[str]], file: Path) -> int:
    width = 1
    with file.open("w", encoding="utf-8", errors="replace", newline="") as opened:
        writer = csv.writer(opened)
        for record in records:
            width = max(width, len(record) - 1)
            writer.writerow(record if len(record) > 1 else ["", ""])
    # An empty row of a sheet has no line, and takes the place after the row above it.
    line = "coalesce(f0::BIGINT, last_value(f0::BIGINT IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING), 0)"
    _read(db, file, ",", width, line, numbered=True)
    return width


def _read(db: Database, file: Path, separator: str, width: int, line: str, numbered: bool) -> None:
    _check_width(width)
    fields = {f"f{n}": "VARCHAR" for n in range(numbered + width)}
    cells = ", ".join(f"nullif(trim(f{numbered + n}), '') AS c{n}" for n in range(width))
    db.execute(f"""
        CREATE OR REPLACE TABLE grid AS SELECT ({line})::INTEGER AS line, {cells}
        FROM read_csv({literal(file)}, columns = {fields}, sep = {literal(separator)}, quote = '"', escape = '"',
            auto_detect = false, header = false, null_padding = true, parallel = {not numbered},
            max_line_size = {LONGEST_RECORD}, buffer_size = {4 * LONGEST_RECORD})""")


def _load_json(db: Database, text: str, start: int, file: Path) -> int:
    """The keys become a header, in the order in which they first appear."""
    if re.match(r"\s*\[\s*\{", text):
        raise ValueError("it is one JSON array. Save it with one object on each line, or as CSV")
    _write(file, text)
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE objects AS
        SELECT * FROM (
            SELECT row_number() OVER () + {start - 1} AS line, object
            FROM read_csv({literal(file)}, columns = {{object: 'VARCHAR'}}, sep = '{NO_SEPARATOR}', quote = '',
                auto_detect = false, header = false, max_line_size = {LONGEST_RECORD})
        ) WHERE trim(object) != ''""")
    if bad := first(
        db, "SELECT line FROM objects WHERE try(json_type(object)) IS DISTINCT FROM 'OBJECT' LIMIT 1"
    ):
        raise ValueError(f"line {bad[0]} is not a JSON object. Mend that line, or delete it")
    lists = db.execute("SELECT json_keys(object) FROM objects GROUP BY 1 ORDER BY min(line) LIMIT 100000")
    keys = list(dict.fromkeys(key for (keys,) in lists.fetchall() for key in keys)) or [""]
    _check_width(len(keys))
    pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    header = ", ".join(f"{literal(key)} AS c{n}" for n, key in enumerate(keys))
    cells = ", ".join(f"nullif(trim(cells[{n + 1}]), '')" for n in range(len(keys)))
    db.execute(f"""
        CREATE OR REPLACE TABLE grid AS SELECT 0::BIGINT AS line, {header};
        INSERT INTO grid SELECT line, {cells} FROM (SELECT line, object ->> [{pointers}] AS cells FROM objects);
        DROP TABLE objects""")
    return len(keys)


def _check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(f"it has {width:,} columns, and a table may have {MOST_COLUMNS:,}. Give fewer")


def _write(file: Path, text: str) -> None:
    with file.open("w", encoding="utf-8", errors="replace", newline="") as opened:
        opened.writelines(text[at : at + 2**20] for at in range(0, len(text), 2**20))
