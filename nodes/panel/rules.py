"""Who may speak and what is still unsaid. Fairness and chance are code, not a model's whim."""

import random

from ...services.text import overlap
from ...state.panel import Guest, PanelState

SAID = 0.6  # the share of a note's words that a guest must have spoken


def dice(state: PanelState, purpose: str) -> random.Random:
    """A function of the seed and the turn, so that a resumed run draws the same."""
    return random.Random(f"{state.setup['seed']} {len(state.speeches)} {purpose}")


def eligible(state: PanelState) -> list[str]:
    """Those who may speak next, the one who has waited longest first."""
    last_spoke = dict.fromkeys(state.names, -1) | {
        turn["speaker"]: at for at, turn in enumerate(state.speeches)
    }
    queue = sorted(state.names, key=last_spoke.__getitem__)
    if unheard := [name for name in queue if last_spoke[name] < 0]:
        return unheard
    if len(state.speeches) - last_spoke[queue[0]] >= 2 * len(queue):
        return queue[:1]
    return queue[:-1] or queue


def unsaid_notes(state: PanelState, guest: Guest) -> bool:
    """Whether a guest should still be drawn out. Each gets one more try than they have notes."""
    if not guest["notes"]:
        return False
    speeches = [turn["text"] for turn in state.speeches if turn["speaker"] == guest["name"]]
    said = " ".join(speeches)
    return len(speeches) <= len(guest["notes"]) and any(overlap(note, said) < SAID for note in guest["notes"])


def holding_back(state: PanelState) -> list[str]:
    return [guest["name"] for guest in state.setup["guests"] if unsaid_notes(state, guest)]
