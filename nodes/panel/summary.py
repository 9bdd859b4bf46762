"""Folding the older part of a long transcript into a summary."""

from ...services.text import clip
from ...state.panel import PanelState, PanelUpdate
from ..common.step import Step
from .small import calls_for

# Shares of the model's window. Each fold empties the provider's cache, so folds are large and rare.
FOLD_AT, KEEP = 0.6, 0.2


def folded(state: PanelState, step: Step) -> PanelUpdate:
    calls, window = calls_for("director", state, step), step.model("director").window
    record = calls.shared.record
    room = max(window - sum(part.size for part in calls.shared.system), window // 2)
    rest = sum(part.size for part in record if part.kind == "history")
    if rest < room * FOLD_AT:
        return {}
    parts = turns = 0
    for part in record[:-2]:
        if rest <= room * KEEP and turns:
            break
        parts += 1
        rest -= part.size * (part.kind == "history")
        turns += part.text.startswith("[turn ")
    if not turns:
        return {}
    otherwise = "Older turns left the prompts with no summary, though the saved transcript is whole"
    summary = step.try_call(calls.summarize(parts), otherwise) or state.minutes.get("summary", "")
    return {
        "minutes": {
            "summary": clip(summary, int(room * KEEP)),
            "folded": state.minutes.get("folded", 0) + turns,
        }
    }
