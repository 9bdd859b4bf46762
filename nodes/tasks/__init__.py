"""The steps of the task loop. Their calls are in calls.py, and their prompts in prompts.toml."""

from .creation import create, prioritize
from .execution import execute, store
from .extracting import extract
from .planning import continued, new_run, plan
from .reviewing import review
from .small import calls_for

__all__ = [
    "calls_for", "continued", "create", "execute", "extract", "new_run", "plan", "prioritize", "review", "store",
]  # fmt: skip
