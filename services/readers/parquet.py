"""A Parquet file, as CSV."""

from collections.abc import Iterator

from ..tables import parquet_as_csv
from .source import Part, Source


def read(source: Source) -> Iterator[Part]:
    yield Part(parquet_as_csv(source.data))
