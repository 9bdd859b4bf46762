"""Documents into a DuckDB file, as a view for each of their tables."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from ...state.limits import is_table
from ..text import clip, one_line
from .aside import tidy
from .block import Block
from .grid import load_grid
from .layout import find_tables
from .profile import Table
from .scratch import scratch_folder
from .sql import Database, connect, first, identifier, unique
from .values import MACROS, Column

SHEET = re.compile(r"(.*?\.\w+(?: \(\d+\))?), sheet (.*)", re.DOTALL)
WORDS_AFTER_A_GAP = re.compile(r'\n[,;|"\t\r ]*\n.*[^\W\d]')


@dataclass
class Loaded:
    file: Path
    tables: list[Table] = field(default_factory=list)
    schemas: dict[str, str] = field(default_factory=dict)  # the document whose cells each holds
    failures: dict[str, str] = field(default_factory=dict)
    profiles: dict[str, str] = field(default_factory=dict)


def load(entries: Mapping[str, Mapping[str, Any]], folder: Path) -> Loaded:
    import duckdb

    loaded, scratch, taken = Loaded(folder / "convener tables.duckdb"), folder / "grid.csv", set()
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
    return loaded


def doubts(entry: Mapping[str, Any]) -> list[str]:
    """Warnings for whoever gave this document, which may hold more tables than can be told apart."""
    text = entry.get("cells") or entry["text"]
    if not is_table(entry) or not WORDS_AFTER_A_GAP.search(text, text.find("\n", text.find("\n") + 1) + 1):
        return []
    import duckdb

    with scratch_folder() as folder, connect(str(folder / "grid.duckdb")) as db:
        try:
            blocks = list(find_tables(db, load_grid(db, entry, folder / "grid.csv")))
        except (duckdb.Error, csv.Error, ValueError):  # which a query reports
            return []
    return [f"{entry['name']}: {block.doubt}" for block in blocks if block.doubt]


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
