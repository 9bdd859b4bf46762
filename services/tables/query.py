"""One query, in a process of its own: DuckDB's limit on memory and its interrupt do not stop every query."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from ..text import clip, one_line, size
from ..threads import Cancel, spawn

SECONDS = 30
MEMORY = 1_000_000_000  # bytes
ROWS = 2_000  # that a result keeps
LONGEST_SQL = 100_000
ENVIRONMENT = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")  # what Python may need to start


class QueryFailed(Exception):
    """The message says why, in words that the query's author can act on."""


class QueryResult(TypedDict):
    sql: str
    columns: list[str]
    rows: list[list[Any]]  # the first of them
    row_count: int  # of the whole result
    documents: list[str]  # whose tables the query reads
    literal_columns: list[str]  # with a value that the SQL itself may have given, and no table
    notes: list[str]  # the rows set aside in those tables, and the doubtful columns that it names


def run_query(file: Path, sql: str, most_rows: int, cancel: Cancel) -> dict[str, Any]:
    import duckdb
    import psutil

    if len(sql) > LONGEST_SQL:
        raise QueryFailed(f"The query is longer than {LONGEST_SQL:,} characters. Write a shorter one.")
    request = {
        "file": str(file),
        "sql": sql.encode(errors="replace").decode(),
        "rows": most_rows,
        "seconds": SECONDS,
        "memory": MEMORY,
    }
    packages = Path(duckdb.__file__ or "").parents[1]
    command = [sys.executable, "-I", str(Path(__file__).with_name("child.py")), str(packages)]
    environment = {name: os.environ[name] for name in ENVIRONMENT if name in os.environ}
    pipe, deadline = subprocess.PIPE, time.monotonic() + SECONDS
    child = psutil.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=file.parent)
    output = spawn(lambda: child.communicate(json.dumps(request).encode()))
    try:
        while not wait([output], 0.02).done:
            cancel.check()
            if time.monotonic() > deadline:
                raise QueryFailed(
                    f"The query was stopped after {SECONDS:g} seconds. Check its joins, or filter first."
                )
            with contextlib.suppress(psutil.Error):  # it has just ended
                if child.memory_info().rss > MEMORY:
                    raise QueryFailed(
                        f"The query was stopped at {MEMORY // 10**6:,} MB of memory. Ask for less at once."
                    )
    finally:
        with contextlib.suppress(psutil.Error):
            child.kill()
        out, errors = output.result()
    try:
        reply = json.loads(out)
    except ValueError:
        cause = clip(errors.decode(errors="replace").strip().rpartition("\n")[2], 200) or "no message"
        raise QueryFailed(f"The query ended its process ({cause}). Write it another way.") from None
    if "error" in reply:
        raise QueryFailed(clip(reply["error"], 1_500))
    return reply


def as_text(result: QueryResult, most_rows: int = 200, most_bytes: int = 8_000) -> str:
    """For a model: as many whole rows as fit, and how many do not."""
    columns = [clip(column, 100) for column in result["columns"][:100]]
    longest = max(40, most_bytes // max(1, len(columns) * min(len(result["rows"]), 20)))
    rows, room = [], most_bytes
    for row in result["rows"][:most_rows]:
        cells = [clip(cell_text(value), longest) for value in row[:100]]
        if (room := room - size(" | ".join(cells)) - 5) < 0 and rows:
            break
        rows.append(cells)
    lines = [markdown(columns, rows)]
    if more := result["row_count"] - len(rows):
        lines.append(
            f"{more:,} more row{'s' * (more > 1)}, of {result['row_count']:,}. Aggregate, filter or use OFFSET."
        )
    elif not rows:
        lines.append("No rows.")
    if more := len(result["columns"]) - len(columns):
        lines.append(f"{more:,} more columns. Name those that you need.")
    if not result["documents"]:
        lines.append("This query reads no table, so it is no evidence of what one holds.")
    return "\n".join([*lines, *result["notes"]])


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "NULL" if value is None else json.dumps(value, ensure_ascii=False)


def markdown(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (columns, ["---"] * len(columns), *rows)
    return "\n".join(
        "| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )
