"""The documents that are tables: loaded into DuckDB, described, and queried."""

from .extracted import sql_entries
from .load import doubts
from .query import QueryFailed, QueryResult, as_text, cell_text, markdown
from .scratch import scratch_folder
from .sql import connect
from .tables import Tables
from .values import read_values

__all__ = [
    "QueryFailed",
    "QueryResult",
    "Tables",
    "as_text",
    "cell_text",
    "connect",
    "doubts",
    "markdown",
    "read_values",
    "scratch_folder",
    "sql_entries",
]
