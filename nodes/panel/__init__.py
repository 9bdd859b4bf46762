"""The steps of the panel. Their prompts are in prompts.toml."""

from .casting import cast, continued, estimate
from .choose import Selector, choose_speaker
from .closing import brief, result
from .director import prompt_speaker, respond
from .guests import guest
from .stop import stop_check
from .voting import vote

__all__ = [
    "Selector",
    "brief",
    "cast",
    "choose_speaker",
    "continued",
    "estimate",
    "guest",
    "prompt_speaker",
    "respond",
    "result",
    "stop_check",
    "vote",
]  # fmt: skip
