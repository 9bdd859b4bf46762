"""The steps of the task loop. Their calls are in calls.py, and their prompts in prompts.toml."""

from .creation import create, prioritize
from .execution import execute, store
from .planning import continued, estimate, plan
from .reporting import check, report, result, write
from .reviewing import review

__all__ = [
    "check", "continued", "create", "estimate", "execute", "plan", "prioritize", "report", "result", "review",
    "store", "write",
]  # fmt: skip
