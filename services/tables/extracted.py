"""An extracted table as SQL sees it: its values, and beside them each cell's status and quote."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, cast

from ...state.records import Source, cite
from ...state.table import Cell, Table, shortfall, summary
from ..text import clip, one_line
from .sql import unique

TYPES = {"text": "VARCHAR", "number": "DECIMAL(38,8)", "date": "DATE", "boolean": "BOOLEAN"}


def sql_entries(table: Table) -> list[dict[str, Any]]:
    """For a `Library`, in which they are no documents."""
    name, rows, has_items = table["name"], table["rows"], table["per"] == "item"
    keys = {"document": "VARCHAR"} | ({"item": "INTEGER"} if has_items else {})
    taken = {*keys}  # a user's column may be called Item
    values = keys | {unique(column["name"], taken): TYPES[column["type"]] for column in table["columns"]}
    cells = keys | dict.fromkeys(["column_name", "value", "status", "source", "quote", "why"], "VARCHAR")
    about = (
        f"Models read it from the documents, a row for each {table['per']}. {summary(table)} "
        f"NULL is a value that is absent or failed, and a doubtful value is kept; {name}_cells tells which."
    )
    meanings = [clip(one_line(column["description"]), 500) for column in table["columns"]]
    value_rows = (
        [*map(row.get, keys), *(cell["value"] for cell in row["cells"].values())] for row in rows
    )  # fmt: skip
    cell_rows = (
        [*map(row.get, keys), column, cell["value"], cell["status"], *_grounds(row["document"], cell)]
        for row in rows
        for column, cell in row["cells"].items()
    )
    return [
        _entry(name, values, value_rows, about) | {"meanings": (*[""] * len(keys), *meanings)},
        _entry(f"{name}_cells", cells, cell_rows, shortfall(table)),
    ]


def _grounds(document: str, cell: Cell) -> list[str]:
    source = "; ".join(cite(cast(Source, {**quote, "document": document})) for quote in cell["evidence"])
    quote = clip(one_line(" … ".join(quote["quote"] for quote in cell["evidence"])), 2_000)
    return [source, quote, "the user corrected it" if cell.get("corrected") else cell.get("why", "")]


def _entry(name: str, types: dict[str, str], rows: Iterable[Sequence[Any]], note: str) -> dict[str, Any]:
    text = io.StringIO()
    csv.writer(text).writerows([line, *row] for line, row in enumerate([[*types], *rows], 1))
    return {"name": name, "cells": text.getvalue(), "tidy": True, "types": (*types.values(),), "note": note}
