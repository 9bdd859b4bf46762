"""The process of one query: a request on standard input, a reply on standard output, both in JSON.

It is run as a script, and imports nothing of the package.
"""

import faulthandler
import json
import math
import re
import sys
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
ROW_BYTES = 500  # on average, in a result that has as many rows as it may
LONGEST_TEXT = 32_000
EXACT = 2**53  # past this, JavaScript changes an integer


def open_locked(file: str, memory: int) -> Any:
    import duckdb

    off = ("autoinstall_known_extensions", "autoload_known_extensions", "allow_community_extensions")
    config: dict[str, Any] = {
        "memory_limit": f"{memory * 7 // 10}B",
        "threads": 4,
        **dict.fromkeys(off, False),
    }
    return duckdb.connect(file, read_only=True, config=config).execute("""
        SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET explain_output = 'all';
        SET temp_directory = ''; SET python_enable_replacements = false; SET enable_external_access = false;
        SET lock_configuration = true""")


def answer(db: Any, sql: str, most: int) -> dict[str, Any]:
    kinds = [statement.type.name for statement in db.extract_statements(sql)]
    if kinds != ["SELECT"]:
        pivot = " PIVOT needs its values listed, as in ON year IN (2023, 2024)." * ("MULTI" in kinds)
        raise ValueError(f"Give exactly one SELECT. The tables cannot be changed.{pivot}")
    tree = json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchone()[0])
    if tree["error"]:
        raise ValueError(f"Give exactly one SELECT. {tree['error_message']}")
    for node in walk(tree):
        name = node["function"]["function_name"] if node.get("type") == "TABLE_FUNCTION" else None
        if name and name not in TABLE_FUNCTIONS:
            raise ValueError(
                f"A query reads the documents' tables and nothing else, so {name} cannot be used."
            )

    result = db.execute(sql)
    columns, rows, room = [column[0] for column in result.description], [], most * ROW_BYTES
    while len(rows) < most and room > 0 and (row := result.fetchone()):
        rows.append(plain(row))
        room -= len(str(rows[-1]))
    count = len(rows)
    if result.fetchone():
        count = db.execute("SELECT count(*) FROM query(?)", [sql]).fetchone()[0]
    # The plan before it is optimised has each table that the query reads, and no unused or shadowed one.
    plan = json.loads(db.execute("SELECT json_serialize_plan(?)", [sql]).fetchone()[0])
    schemas = [node.get("schema") for node in walk(plan) if "table" in node]
    literal = [name for n, name in enumerate(columns) if is_literal(tree, n, [row[n] for row in rows])]
    return {
        "columns": columns,
        "rows": rows,
        "row_count": count,
        "schemas": schemas,
        "literal_columns": literal,
    }


def is_literal(tree: dict[str, Any], column: int, values: list[Any]) -> bool:
    """Whether it names no column, or one of its values is written in a SELECT list or in VALUES."""
    lists = [node.get("select_list") or node.get("values") for node in walk(tree)]
    written = {text for node in walk(lists) if (text := node.get("literal", {}).get("text"))}
    written |= {float(text) for text in written if re.fullmatch(r"\d+\.?\d*", text)}
    written -= set(range(11))  # as in round(x, 2) and x - 1
    if any(value in written for value in values if type(value) in (str, int, float)):
        return True
    own = tree["statements"][0]["node"].get("select_list", [])
    if column >= len(own) or any(node.get("class") == "STAR" for node in walk(own)):
        return False
    return not any(
        node.get("class") in ("COLUMN_REF", "SUBQUERY", "WINDOW", "POSITIONAL_REFERENCE")
        or node.get("function_name") in ("count", "count_star")
        for node in walk(own[column])
    )


def walk(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from walk(branch)


def plain(value: Any) -> Any:
    """What JSON has no value for, or would change, is given as text."""
    match value:
        case None | bool():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case int() | Decimal() if abs(value) <= EXACT:
            return int(value) if value == int(value) else float(value)
        case date() | time():
            return value.isoformat()
        case bytes():
            return plain(value.hex())
        case list() | tuple():
            return [plain(each) for each in value]
        case dict():
            return {str(key): plain(each) for key, each in value.items()}
    text = str(value)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def main() -> None:
    sys.path.append(sys.argv[1])  # where the parent found DuckDB
    request = json.load(sys.stdin)
    faulthandler.dump_traceback_later(request["seconds"] + 2, exit=True)  # should the parent be killed
    try:
        db = open_locked(request["file"], request["memory"])
        text = json.dumps(answer(db, request["sql"], request["rows"]))
        if len(text) > 2 * ROW_BYTES * max(request["rows"], 1_000) * 6:
            raise ValueError("A row of the result is too large. Select fewer columns, or shorter lists.")
    except Exception as error:
        text = json.dumps({"error": str(error).partition("\n\nPossible solutions")[0].strip()})
    sys.stdout.write(text)


if __name__ == "__main__":
    main()
