"""The steps of the panel. Their calls are in calls.py, and their prompts in prompts.toml."""

from .agenda import frame
from .casting import cast, continued, new_run
from .choose import Selector, choose_speaker
from .director import prompt_speaker, respond
from .guests import guest, open_
from .research import research
from .small import calls_for
from .stop import stop_check
from .voting import vote

__all__ = [
    "Selector", "calls_for", "cast", "choose_speaker", "continued", "frame", "guest", "new_run", "open_",
    "prompt_speaker", "research", "respond", "stop_check", "vote",
]  # fmt: skip
