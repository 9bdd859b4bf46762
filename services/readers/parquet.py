"""A Parquet file, as CSV. Nested values become JSON."""

import csv
from collections.abc import Iterator
from io import StringIO

import duckdb

from ...state import limits
from ..tables import connect, scratch_folder
from .source import Part, Source

NESTED = ("list", "array", "struct", "map")


def read(source: Source) -> Iterator[Part]:
    writer = csv.writer(text := StringIO(), lineterminator="\n")
    with scratch_folder() as folder, connect() as db:
        file = folder / "table.parquet"
        file.write_bytes(source.data)
        try:
            table = db.read_parquet(str(file))
            cells = [f"to_json(#{n})" if t.id in NESTED else f"#{n}" for n, t in enumerate(table.types, 1)]
            writer.writerow(table.columns)
            texts = ", ".join(f"{cell}::VARCHAR" for cell in cells)
            rows = db.execute(f"SELECT {texts} FROM read_parquet(?)", [str(file)])
            while batch := rows.fetchmany(1_000):
                writer.writerows(batch)
                source.check_length(text.tell(), limits.TABLE_TEXT)
        except duckdb.Error as error:
            raise ValueError(str(error).replace(str(file), "").partition("\n")[0]) from None
    yield Part(text.getvalue())
