"""The steps of the task loop. Their prompts are in prompts.toml."""

from .creation import create, prioritize
from .execution import execute, store
from .planning import continued, estimate, plan
from .reporting import report, result
from .reviewing import review

__all__ = [
    "continued",
    "create",
    "estimate",
    "execute",
    "plan",
    "prioritize",
    "report",
    "result",
    "review",
    "store",
]
