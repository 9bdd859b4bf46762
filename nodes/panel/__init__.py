"""The steps of the panel. Their calls are in calls.py, and their prompts in prompts.toml."""

from .agenda import frame
from .casting import cast, continued, estimate
from .choose import Selector, choose_speaker
from .closing import brief, check, result, write
from .director import prompt_speaker, respond
from .guests import guest, open_
from .research import research
from .stop import stop_check
from .voting import vote

__all__ = [
    "Selector", "brief", "cast", "check", "choose_speaker", "continued", "estimate", "frame", "guest", "open_",
    "prompt_speaker", "research", "respond", "result", "stop_check", "vote", "write",
]  # fmt: skip
