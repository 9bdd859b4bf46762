"""Qdrant's client, imported on first use. That takes a second, which a run that never searches is spared."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["QdrantClient", "models"]

if TYPE_CHECKING:
    from qdrant_client import QdrantClient, models
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("qdrant_client"), name)
