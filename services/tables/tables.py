"""A run's tables, in a DuckDB file that lasts as long as this object."""

import csv
import re
import threading
import unicodedata
import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any, Self

from ...state.limits import is_table
from ..text import clip, one_line
from ..threads import Cancel, current_cancel
from . import profile
from .aside import tidy
from .block import Block
from .grid import load_grid
from .layout import find_tables
from .profile import Table
from .query import ROWS, QueryFailed, QueryResult, run_query
from .scratch import scratch_folder
from .sql import Database, connect, first, identifier, unique
from .values import MACROS, Column

SHEET = re.compile(r"(.*?\.\w+(?: \(\d+\))?), sheet (.*)", re.DOTALL)


@dataclass
class Loaded:
    file: Path
    tables: list[Table] = field(default_factory=list)
    schemas: dict[str, str] = field(default_factory=dict)  # the document whose cells each holds
    failures: dict[str, str] = field(default_factory=dict)
    profiles: dict[str, str] = field(default_factory=dict)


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
                folder = self._opened.enter_context(scratch_folder())
                loaded = Loaded(folder / "convener tables.duckdb")
                _load_all(loaded, self._entries)
                self._loaded = loaded
            return self._loaded


def _load_all(loaded: Loaded, entries: Mapping[str, Mapping[str, Any]]) -> None:
    import duckdb

    scratch, taken = loaded.file.with_name("grid.csv"), set()
    names = {document: unique(name, taken) for document, name in _names(list(entries)).items()}
    with connect(str(loaded.file)) as db:
        # The file is short-lived, and to compress or compact it takes longer than to read it.
        db.execute("SET force_compression = 'uncompressed'; SET checkpoint_threshold = '1MB'")
        db.execute(f"PRAGMA disable_checkpoint_on_shutdown; CREATE SCHEMA lined; {MACROS}")
        keywords = db.execute(
            "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'"
        )
        reserved = {word for (word,) in keywords.fetchall()}
        for number, (document, entry) in enumerate(entries.items()):
            schema = f"document_{number}"
            loaded.schemas[schema] = document
            try:
                db.execute(f"CREATE SCHEMA {schema}; SET search_path = '{schema},main'")
                blocks = list(find_tables(db, load_grid(db, entry, scratch)))
                if not blocks:
                    raise ValueError("it has no rows")
                own = [names[document], *(unique(names[document], taken) for _ in blocks[1:])]
                for name, block in zip(own, blocks, strict=True):
                    if len(own) > 1:
                        block.notes.append(
                            f"The document holds {len(own)} tables: {clip(', '.join(own), 200)}."
                        )
                    sql_name = identifier(name) if name in reserved or name[0].isdigit() else name
                    columns = _declared(block, entry) if "types" in entry else tidy(db, block)
                    rows = _create(db, schema, sql_name, block, columns)
                    loaded.tables.append(Table(name, sql_name, document, rows, columns, _notes(block)))
            except (duckdb.Error, csv.Error, ValueError) as error:
                cause = clip(str(error).partition("\n")[0].rstrip("."), 200)
                loaded.failures[document] = f"{document} cannot be queried: {cause}."
    scratch.unlink(missing_ok=True)


def _declared(block: Block, entry: Mapping[str, Any]) -> list[Column]:
    """Those of an extracted table, whose types are known."""
    block.notes += filter(None, [entry["note"]])
    typed = zip_longest(block.names.values(), entry["types"], entry.get("meanings", ()), fillvalue="")
    return [
        Column(name, kind, f"try_cast(c{n} AS {kind})", note) for n, (name, kind, note) in enumerate(typed)
    ]


def _names(documents: list[str]) -> dict[str, str]:
    sheets = {
        document: found.groups() if (found := SHEET.fullmatch(document)) else (document, "")
        for document in documents
    }
    files = [file for file, _ in sheets.values()]
    names = {}
    for document, (file, sheet) in sheets.items():
        stem = re.sub(r"\.\w+(?=( \(\d+\))?$)", "", PurePosixPath(file).name)
        words = unicodedata.normalize(
            "NFC", f"{stem} {sheet}" if sheet and files.count(file) > 1 else stem
        ).lower()
        spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in words)
        names[document] = "_".join(spaced.split()) or "data"
    return names


def _create(db: Database, schema: str, name: str, block: Block, columns: list[Column]) -> int:
    """DuckDB has no hidden columns, so there is a view with the line and one without.

    To cast clean text at each query costs less than to store it twice. Values that need a macro are stored.
    """
    values = ", ".join(f"{column.sql} AS {identifier(column.name)}" for column in columns)
    source = f"SELECT line AS _line, {values} FROM {schema}.grid WHERE {block.where()} AND {block.is_filled}"
    if any(column.is_slow for column in columns):
        stored = f"{schema}.rows_{block.start}_{min(block.names)}"
        db.execute(f"CREATE TABLE {stored} AS {source}")
        source = f"FROM {stored}"
    db.execute(f"""
        CREATE VIEW lined.{name} AS {source};
        CREATE VIEW main.{name} AS SELECT * EXCLUDE (_line) FROM lined.{name}""")
    return first(db, f"SELECT count(*) FROM lined.{name}")[0]


def _notes(block: Block) -> list[str]:
    aside = sorted(block.aside, key=lambda each: each[1].at)
    shown = aside if len(aside) <= 8 else [*aside[:5], *aside[-3:]]
    listed = "; ".join(
        f"line {row.line}, {why} ({clip(one_line(' | '.join(row.filled)), 80)})" for why, row in shown
    )
    more = f"; and {len(aside) - 8:,} more between them" * (len(aside) > 8)
    return [f"Set aside: {listed}{more}."] * bool(aside) + block.notes


def _help(loaded: Loaded, sql: str, error: str) -> str:
    """What there is to choose from, after a name that is wrong or a column of the wrong type."""
    if not error.startswith(("Binder", "Catalog", "Conversion", "Parser")):
        return ""
    named = [profile.schema(table) for table in loaded.tables if _mentions(sql, table.name)]
    known = f"The tables are: {', '.join(table.sql_name for table in loaded.tables) or 'none'}."
    return "\n" + clip("\n".join(named or [clip(known, 2_000), *loaded.failures.values()]), 6_000)


def _mentions(sql: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE))
