"""`convener query`: SQL over the user's tables, as a model would run it."""

import re
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len

from ...services.readers import load
from ...services.tables import QueryFailed, QueryResult, Tables, cell_text
from ...services.text import one_line, safe
from ...state.errors import InputError
from ..views import wording
from .terminal import Terminal

MOST_ROWS = 100_000
POINTER = re.compile(r"\nLINE \d+: .*\n *\^+")  # DuckDB's, which needs lines of its own
WIDEST = 60  # a longer cell is printed whole, and does not widen its column


def run(sql: str | None, paths: Sequence[Path], as_json: bool) -> None:
    if sql is not None and not sql.strip():
        raise InputError("The query is empty. Give one SELECT, or leave it out to see the tables.")
    with Terminal(stderr=True) as view, Tables(load(paths, view.show, view.warn)) as tables:
        names, failures = tables.names(), list(tables.failures().values())
        if not names:
            raise InputError(
                " ".join(failures) or "--docs holds no table. Give CSV, TSV, Excel, Parquet or JSON lines."
            )
        for failure in failures:
            view.warn(failure)
        text = _profiles(tables, as_json) if sql is None else _result(sql, tables, view, as_json)
    print(safe(text))


def _profiles(tables: Tables, as_json: bool) -> str:
    names = tables.names()
    profiles = {document: tables.profile(document) for document in names.values()}
    if as_json:
        return wording.json_text({"tables": names, "profiles": profiles})
    return "\n\n".join(profiles.values())


def _result(sql: str, tables: Tables, view: Terminal, as_json: bool) -> str:
    try:
        result = tables.query(sql, most_rows=MOST_ROWS)
    except QueryFailed as error:
        raise InputError(one_line(POINTER.sub("", str(error)))) from None
    for note in result["notes"]:
        view.say(note, "dim")
    if (shown := len(result["rows"])) < (count := result["row_count"]):
        view.warn(f"Only the first {shown:,} of {count:,} rows are shown. OFFSET gives the rest.")
    if as_json:
        return wording.json_text({"columns": result["columns"], "rows": result["rows"]})
    return _aligned(result)


def _aligned(result: QueryResult) -> str:
    columns = []
    for n, name in enumerate(result["columns"]):
        values = [row[n] for row in result["rows"]]
        cells = [one_line(safe(cell_text(value))) for value in (name, *values)]
        width = min(WIDEST, max(map(cell_len, cells)))
        cells.insert(1, "-" * width)
        is_numbers = all(type(value) in (int, float) for value in values if value is not None)
        gaps = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        columns.append([gap + cell if is_numbers else cell + gap for cell, gap in gaps])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
