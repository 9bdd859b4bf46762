"""Private. A run's life, with no terminal and no HTTP. The engine is imported only when a run needs it."""

from .lifecycle import delete, estimate, load, resume, start
from .options import Options
from .request import Request
from .store import Run, all_runs, find

__all__ = ["Options", "Request", "Run", "all_runs", "delete", "estimate", "find", "load", "resume", "start"]
