"""Who speaks next. Fairness and chance are code, not a model's whim."""

import random
from collections.abc import Callable
from copy import deepcopy

from ...services.bundle import GUEST
from ...services.llm import named
from ...state.errors import NoReply
from ...state.panel import PanelState, PanelUpdate
from ...state.records import Persona, Turn, persona
from ..common.node import node
from ..common.step import Step
from .notes import holding_back
from .small import calls_for
from .speech import addressed_in

Selector = Callable[[list[Turn], list[Persona]], str]
Pick = tuple[str, str]  # a guest, and why

HUMAN_BID = 5


@node
def choose_speaker(state: PanelState, step: Step, *, selector: Selector | None) -> PanelUpdate:
    """Pick among the eligible guests. Whatever goes wrong, the one who has waited longest speaks."""
    names, way = eligible(state), state.setup.selection
    if way == "director":  # who draws out what has not been said
        names = [name for name in names if name in holding_back(state)] or names
    speaker, why = names[0], ""
    try:
        if asked_by_name(state):
            why = "was asked by name"
        elif selector:
            speaker, why = _by_selector(state, selector)
        elif state.handover.get("is_challenge") and way == "director":
            speaker = state.handover.get("speaker", speaker)
            why = "the guests agree, so their answer is tested"
        elif len(names) > 1 and way != "round-robin":
            speaker, why = (_by_bids if way == "bid" else _by_director)(names, state, step)
    except NoReply as problem:
        turn = state.next_turn + 1
        step.warn(f"{speaker}, who has waited longest, takes turn {turn}. No choice was made, as {problem}.")
    return {"handover": state.handover | {"speaker": speaker, "why": why or _plain_reason(state, speaker)}}


def _plain_reason(state: PanelState, speaker: str) -> str:
    if not state.speeches_of(speaker):
        return "has not had a turn yet"
    return "has waited longest" if speaker == eligible(state)[0] else "has more to tell"


def _by_director(names: list[str], state: PanelState, step: Step) -> Pick:
    if state.setup.director_calls == 3:
        if not (call := calls_for("director", state, step).choose_speaker(names)):
            return names[0], ""
        chosen = step.call(call)
        speaker, why = chosen.speaker, chosen.why
    elif "question" not in state.handover:  # the director made no call
        return names[0], ""
    elif "speaker" in state.handover:
        speaker, why = state.handover["speaker"], state.handover.get("why", "")
    else:
        raise NoReply("the director named nobody")
    if speaker not in names:
        return names[0], f"{_plain_reason(state, names[0])}; it was not {speaker}'s turn"
    return speaker, why or "the director's choice"


def _by_selector(state: PanelState, selector: Selector) -> Pick:
    name = selector(deepcopy(state.transcript), [persona(guest) for guest in state.setup.guests])
    if name not in state.names:
        raise NoReply(f"the selector gave {name!r}, who is no guest")
    return name, "the selector's choice"


def _by_bids(names: list[str], state: PanelState, step: Step) -> Pick:
    def bid(name: str) -> int:
        if state.guest(name)["human"]:
            return HUMAN_BID
        call = calls_for(GUEST + name, state, step).bid()
        reply = step.try_call(call, f"{name}'s bid for turn {state.next_turn + 1} counts as 0")
        return reply.bid if reply else 0

    bids = dict(zip(names, step.account.each(bid, names), strict=True))
    highest = [name for name in names if bids[name] == max(bids.values())]
    speaker = dice(state, "tie").choice(highest)
    return speaker, f"bid {bids[speaker]} of 10, {'and won the draw' if len(highest) > 1 else 'the highest'}"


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
    last_spoke = dict.fromkeys(state.names, -1)
    last_spoke |= {turn["speaker"]: at for at, turn in enumerate(state.speeches)}
    queue = sorted(state.names, key=last_spoke.__getitem__)
    if unheard := [name for name in queue if last_spoke[name] < 0]:
        return unheard
    if len(state.speeches) - last_spoke[queue[0]] >= 2 * len(queue):
        return queue[:1]
    return queue[:-1] or queue
