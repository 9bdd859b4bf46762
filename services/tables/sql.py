"""DuckDB, which is imported when a table first needs it."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Database: TypeAlias = "DuckDBPyConnection"


def connect(path: str = ":memory:", read_only: bool = False) -> Database:
    import duckdb

    db = duckdb.connect(
        path, read_only, config={"memory_limit": "600MB", "autoinstall_known_extensions": False}
    )
    return db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def first(db: Database, sql: str) -> tuple[Any, ...]:
    """The first row, which is empty if there is none."""
    return db.execute(sql).fetchone() or ()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def unique(name: str, taken: set[str]) -> str:
    """DuckDB ignores the case of a name."""
    free, number = name, 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free.lower())
    return free
