"""The steps of an extraction. Their calls are in calls.py, and their prompts in prompts.toml."""

from .planning import columns, continued, new_run, revised
from .small import calls_for
from .steps import collect, read, tabulate

__all__ = ["calls_for", "collect", "columns", "continued", "new_run", "read", "revised", "tabulate"]
