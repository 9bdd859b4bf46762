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
    sizes = [part.size * (part.kind == "history") for part in record]
    if sum(sizes) < room * FOLD_AT:
        return {}
    # A fold ends where a turn starts, as what follows a turn leaves the prompts with it.
    starts = [at for at, part in enumerate(record) if part.number]
    if not (ends := starts[1:-1]):
        return {}
    end = next((at for at in ends if sum(sizes[at:]) <= room * KEEP), ends[-1])
    otherwise = "Older turns left the prompts with no summary, though the saved transcript is whole"
    summary = step.try_call(calls.summarize(end), otherwise) or state.minutes.get("summary", "")
    turns = state.minutes.get("folded", 0) + starts.index(end)
    return {"minutes": {"summary": clip(summary, int(room * KEEP)), "folded": turns}}
