"""Who speaks next."""

import re
from collections.abc import Callable
from copy import deepcopy

from ...services.llm import Reply, Unreadable, as_text, choice
from ...services.text import terms, within_words
from ...state.errors import NoReply
from ...state.panel import PanelState
from ...state.records import Persona, Turn, persona
from ...state.run import Update
from ..common.step import Step
from .notes import holding_back
from .requests import Requests
from .rules import dice, eligible

Selector = Callable[[list[Turn], list[Persona]], str]
Pick = tuple[str, str]  # a guest, and why

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
HUMAN_BID = 5


def choose_speaker(state: PanelState, step: Step, *, selector: Selector | None) -> Update:
    """Pick among the eligible guests. Whatever goes wrong, the one who has waited longest speaks."""
    names, ask = eligible(state), Requests(state, step)
    if state.setup["selection"] == "director":  # who draws out what has not been said
        knowing = [name for name in holding_back(state) if name in names]
        names = knowing[: 1 if ask.small else None] or names  # a small model's pick among them is chance
    try:
        if selector:
            speaker, why = _by_selector(state, selector)
        elif len(names) == 1 or state.setup["selection"] == "round-robin":
            speaker, why = names[0], ""
        elif state.setup["selection"] == "bid":
            speaker, why = _by_bids(names, ask, step)
        else:
            speaker, why = _by_director(names, ask, step)
    except NoReply as problem:
        speaker, why = names[0], ""
        step.warn(
            f"{speaker}, who has waited longest, takes turn {len(state.transcript) + 2}. No choice was made, as {problem}."
        )
    return {"handover": state.handover | {"speaker": speaker, "why": why or _plain_reason(state, speaker)}}


def _plain_reason(state: PanelState, speaker: str) -> str:
    if not state.speeches_of(speaker):
        return "has not spoken yet"
    return "has waited longest" if speaker == eligible(state)[0] else "has more to tell"


def _by_director(names: list[str], ask: Requests, step: Step) -> Pick:
    state = ask.state
    if state.setup["director_calls"] == 3:
        speaker, why = step.model.ask(
            ask.choose_speaker(names),
            lambda r: (choice(r, "speaker", state.names), as_text(r.fields().get("why"))),
        )
    elif "speaker" in state.handover:
        speaker, why = state.handover["speaker"], state.handover.get("why", "")
    else:
        raise NoReply("the director named nobody")
    if speaker not in names:
        return names[0], f"{_plain_reason(state, names[0])}; it was not {speaker}'s turn"
    return speaker, within_words(why, 15) or "the director's choice"


def _by_selector(state: PanelState, selector: Selector) -> Pick:
    name = selector(deepcopy(state.transcript), [persona(guest) for guest in state.setup["guests"]])
    if name not in state.names:
        raise NoReply(f"the selector gave {name!r}, who is no guest")
    return name, "the selector's choice"


def _by_bids(names: list[str], ask: Requests, step: Step) -> Pick:
    def bid(name: str) -> int:
        guest = ask.state.guest(name)
        try:
            return HUMAN_BID if guest["human"] else step.model.ask(ask.bid(guest), read_bid)
        except NoReply as why:
            step.warn(f"{name}'s bid for turn {len(ask.state.transcript) + 2} counts as 0, as {why}.")
            return 0

    bids = dict(zip(names, step.account.each(bid, names), strict=True))
    highest = [name for name in names if bids[name] == max(bids.values())]
    speaker = dice(ask.state, "tie").choice(highest)
    return speaker, f"bid {bids[speaker]} of 10" + (
        ", and won the draw" if len(highest) > 1 else ", the highest"
    )


def read_bid(reply: Reply) -> int:
    text = re.sub(r"(?:/|out of)\s*(?:10|ten)\b", "", str(reply.fields().get("bid", reply.text)))
    found = {float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))}
    found = found or {NUMBERS.index(word) for word in terms(text) if word in NUMBERS}
    if len(found) != 1 or not 0 <= (bid := found.pop()) <= 10:
        raise Unreadable("it was not one number from 0 to 10")
    return round(bid)
