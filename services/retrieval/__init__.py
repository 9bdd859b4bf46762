"""Search in documents, in a run's results and in named memories."""

from .cache import forget_vectors
from .embedder import Embedder, cosine, unpack
from .excerpt import Excerpt
from .index import Index, RunKey, connect, forget
from .keywords import match
from .library import Library
from .memory import PROBE, Memories
from .search import Search

__all__ = [
    "PROBE",
    "Embedder",
    "Excerpt",
    "Index",
    "Library",
    "Memories",
    "RunKey",
    "Search",
    "connect",
    "cosine",
    "forget",
    "forget_vectors",
    "match",
    "unpack",
]
