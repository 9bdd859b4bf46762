"""The documents that are tables: loaded into DuckDB, described, and queried."""

from .extracted import sql_entries
from .grid import parquet_as_csv
from .query import QueryFailed, QueryResult, as_text, cell_text, markdown
from .tables import Tables
from .values import read_values

__all__ = [
    "QueryFailed",
    "QueryResult",
    "Tables",
    "as_text",
    "cell_text",
    "markdown",
    "parquet_as_csv",
    "read_values",
    "sql_entries",
]
