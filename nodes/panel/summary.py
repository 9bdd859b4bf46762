"""Folding the older part of a long transcript into a summary."""

from ...services.text import clip, whole_sentences
from ...state.errors import NoReply
from ...state.panel import PanelState
from ...state.run import Update
from ..common.step import Step
from .requests import Requests

# Shares of the model's window. Each fold empties the server's cache, so folds are large and rare.
FOLD_AT, KEEP = 0.6, 0.2


def folded_minutes(state: PanelState, step: Step) -> Update:
    ask, window = Requests(state, step), step.model.window
    sizes = [part.size for part in ask.shared.user if part.kind == "history"]
    rest, count = sum(sizes), 0
    if rest < window * FOLD_AT:
        return {}
    while rest > window * KEEP and count < len(sizes) - 2:
        rest, count = rest - sizes[count], count + 1
    if not count:
        return {}
    try:
        summary = step.model.ask(ask.summarize(count), lambda r: whole_sentences(r.text) if r.cut else r.text)
    except NoReply as why:
        step.warn(f"Older turns left the prompts with no summary, as {why}. The saved transcript is whole.")
        summary = state.minutes.get("summary", "")
    return {
        "minutes": {
            "summary": clip(summary, int(window * KEEP)),
            "folded": state.minutes.get("folded", 0) + count,
        }
    }
