"""Search in documents, in a run's results and in named memories."""

from .embedder import LONGEST, Embedder, cosine, unpack
from .index import Index, connect, forget
from .memory import PROBE, Memories

__all__ = [
    "LONGEST",
    "PROBE",
    "Embedder",
    "Index",
    "Memories",
    "connect",
    "cosine",
    "forget",
    "unpack",
]
