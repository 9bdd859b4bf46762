"""The documents that are tables: loaded into DuckDB, described, and queried."""

from .chart import BadChart, Spec, are_dates, chart_faults, is_number, label, read_chart
from .extracted import sql_entries
from .load import doubts
from .query import QueryFailed, QueryResult, as_text, cell_text, markdown
from .scratch import scratch_folder
from .sql import connect
from .tables import Tables
from .values import read_values

__all__ = [
    "BadChart",
    "QueryFailed",
    "QueryResult",
    "Spec",
    "Tables",
    "are_dates",
    "as_text",
    "cell_text",
    "chart_faults",
    "connect",
    "doubts",
    "is_number",
    "label",
    "markdown",
    "read_chart",
    "read_values",
    "scratch_folder",
    "sql_entries",
]
