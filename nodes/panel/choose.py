"""Who speaks next."""

from collections.abc import Callable
from copy import deepcopy

from ...state.errors import NoReply
from ...state.panel import PanelState, PanelUpdate
from ...state.records import Persona, Turn, persona
from ..common.funding import Planned, affords
from ..common.node import node
from ..common.step import GUEST, Step
from .forecast import SHORT_REPLY, question_and_speech
from .notes import holding_back
from .rules import asked_by_name, dice, eligible
from .small import calls_for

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
        elif len(names) > 1 and way != "round-robin":
            speaker, why = (_by_bids if way == "bid" else _by_director)(names, state, step)
    except NoReply as problem:
        step.warn(
            f"{speaker}, who has waited longest, takes turn {state.next_turn + 1}. No choice was made, as {problem}."
        )
    return {"handover": state.handover | {"speaker": speaker, "why": why or _plain_reason(state, speaker)}}


def _plain_reason(state: PanelState, speaker: str) -> str:
    if not state.speeches_of(speaker):
        return "has not had a turn yet"
    return "has waited longest" if speaker == eligible(state)[0] else "has more to tell"


def _by_director(names: list[str], state: PanelState, step: Step) -> Pick:
    if state.setup.director_calls == 3:
        call = calls_for("director", state, step).choose_speaker(names)
        ahead = [Planned(call, SHORT_REPLY), *question_and_speech(state, step)]
        if not (call and affords(ahead, step)):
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
    calls = {
        name: calls_for(GUEST + name, state, step).bid() for name in names if not state.guest(name)["human"]
    }
    ahead = [*(Planned(call, 20) for call in calls.values()), *question_and_speech(state, step)]
    if not affords(ahead, step):
        raise NoReply("the budget cannot pay for bids")

    def bid(name: str) -> int:
        if name not in calls:
            return HUMAN_BID
        reply = step.try_call(calls[name], f"{name}'s bid for turn {state.next_turn + 1} counts as 0")
        return reply.bid if reply else 0

    bids = dict(zip(names, step.account.each(bid, names), strict=True))
    highest = [name for name in names if bids[name] == max(bids.values())]
    speaker = dice(state, "tie").choice(highest)
    return speaker, f"bid {bids[speaker]} of 10, {'and won the draw' if len(highest) > 1 else 'the highest'}"
