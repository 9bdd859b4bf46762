"""LangGraph's serializer, with large values compressed. A document passes through several channels."""

from typing import Any

import zstandard
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

LARGE = 4096  # bytes
MARK = "+zstd"


class CompressingSerializer(JsonPlusSerializer):
    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return (kind + MARK, zstandard.compress(data)) if len(data) > LARGE else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, stored = data
        if kind.endswith(MARK):
            data = kind.removesuffix(MARK), zstandard.decompress(stored)
        return super().loads_typed(data)
