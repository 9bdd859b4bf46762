"""Who may speak. Fairness and chance are code, not a model's whim."""

import random

from ...services.llm import named
from ...state.panel import PanelState
from .speech import addressed_in


def dice(state: PanelState, purpose: str) -> random.Random:
    """A function of the seed and the turn, so that a resumed run draws the same."""
    return random.Random(f"{state.setup.seed} {len(state.speeches)} {purpose}")


def asked_by_name(state: PanelState) -> str | None:
    """The guest to whom a follow-up is put: the one it speaks to, or else the only one that it names."""
    if len(state.transcript) < 2 or (last := state.transcript[-1])["kind"] != "audience":
        return None
    mentioned = named(last["text"], state.names)
    return next(iter(addressed_in(last["text"], state.names)), mentioned[0] if len(mentioned) == 1 else None)


def eligible(state: PanelState) -> list[str]:
    """Those who may speak next, the one who has waited longest first."""
    if name := asked_by_name(state):
        return [name]
    last_spoke = dict.fromkeys(state.names, -1) | {
        turn["speaker"]: at for at, turn in enumerate(state.speeches)
    }
    queue = sorted(state.names, key=last_spoke.__getitem__)
    if unheard := [name for name in queue if last_spoke[name] < 0]:
        return unheard
    if len(state.speeches) - last_spoke[queue[0]] >= 2 * len(queue):
        return queue[:1]
    return queue[:-1] or queue
