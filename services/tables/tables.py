"""A run's tables, in a DuckDB file that lasts as long as this object."""

import re
import threading
import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Self

from ...state.limits import is_table
from ..text import clip
from ..threads import Cancel, current_cancel
from . import profile
from .load import Loaded, load
from .profile import Table
from .query import ROWS, QueryFailed, QueryResult, run_query
from .scratch import scratch_folder
from .sql import connect, identifier


class Tables:
    """Nothing is loaded until it is asked for. Any thread may ask."""

    def __init__(self, entries: Iterable[Mapping[str, Any]]) -> None:
        self._entries: dict[str, Mapping[str, Any]] = {}
        for entry in filter(is_table, entries):
            if before := self._entries.get(entry["name"]):  # a document may be given in pieces
                key = "cells" if "cells" in entry else "text"
                entry = {**before, key: before[key].removesuffix("\n") + "\n" + entry[key]}
            self._entries[entry["name"]] = entry
        self._lock = threading.RLock()
        self._loaded: Loaded | None = None
        self._opened = ExitStack()
        weakref.finalize(self, self._opened.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._opened.close()
            self._loaded = None

    def names(self) -> dict[str, str]:
        """Each table's document. A sheet may hold several tables."""
        return {table.name: table.document for table in self._load().tables}

    def failures(self) -> dict[str, str]:
        """For each document that could not be loaded, a sentence that says why."""
        return dict(self._load().failures)

    def schema(self, document: str) -> str:
        """One line, to go with a document that is shown whole."""
        return self.failures().get(document) or " ".join(map(profile.schema, self._of(document)))

    def profile(self, document: str) -> str:
        with self._lock:
            loaded = self._load()
            if document not in loaded.profiles:
                with connect(str(loaded.file), read_only=True) as db:
                    tables = self._of(document)
                    parts = [
                        *(profile.profile(db, t) for t in tables[:5]),
                        *(clip(profile.schema(t), 300) for t in tables[5:]),
                    ]
                loaded.profiles[document] = loaded.failures.get(document) or "\n\n".join(parts)
            return loaded.profiles[document]

    def query(self, sql: str, cancel: Cancel | None = None, most_rows: int = ROWS) -> QueryResult:
        """Raises QueryFailed, or Cancelled."""
        cancel = cancel or current_cancel.get() or Cancel()
        loaded = cancel.run(self._load)
        try:
            reply = run_query(loaded.file, sql, most_rows, cancel)
        except QueryFailed as error:
            raise QueryFailed(f"{error}{_help(loaded, sql, str(error))}") from None
        documents = [document for schema, document in loaded.schemas.items() if schema in reply["schemas"]]
        read = [
            table for table in loaded.tables if table.document in documents and _mentions(sql, table.name)
        ]
        notes = [f"{table.name}: {note}" for table in read for note in table.notes]
        notes += [
            f"{identifier(column.name)} was {column.note}."
            for table in read
            for column in table.columns
            if column.doubtful and (_mentions(sql, column.name) or column.name in reply["columns"])
        ]
        return QueryResult(
            sql=sql,
            columns=reply["columns"],
            rows=reply["rows"],
            row_count=reply["row_count"],
            documents=documents,
            literal_columns=reply["literal_columns"] if documents else reply["columns"],
            notes=notes[:10],
        )

    def _of(self, document: str) -> list[Table]:
        return [table for table in self._load().tables if table.document == document]

    def _load(self) -> Loaded:
        with self._lock:
            if not self._loaded:
                self._loaded = load(self._entries, self._opened.enter_context(scratch_folder()))
            return self._loaded


def _help(loaded: Loaded, sql: str, error: str) -> str:
    """What there is to choose from, after a name that is wrong or a column of the wrong type."""
    if not error.startswith(("Binder", "Catalog", "Conversion", "Parser")):
        return ""
    named = [profile.schema(table) for table in loaded.tables if _mentions(sql, table.name)]
    known = f"The tables are: {', '.join(table.sql_name for table in loaded.tables) or 'none'}."
    return "\n" + clip("\n".join(named or [clip(known, 2_000), *loaded.failures.values()]), 6_000)


def _mentions(sql: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE))
