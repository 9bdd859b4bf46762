"""The steps of the task loop. Their prompts are in prompts.toml."""

from .creation import create, prioritize
from .execution import execute, store
from .planning import estimate, plan, with_caps
from .reporting import report, result
from .reviewing import review

__all__ = [
    "create",
    "estimate",
    "execute",
    "plan",
    "prioritize",
    "report",
    "result",
    "review",
    "store",
    "with_caps",
]
