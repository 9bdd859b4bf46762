"""The vote: each guest alone, before the discussion and after it."""

import re
from typing import Any

from ...services.bundle import GUEST
from ...services.llm import choice, fields_of, storable
from ...services.text import sentences, terms
from ...state.panel import Guest, PanelState, PanelUpdate
from ...state.records import Ballot
from ..common.node import node
from ..common.people import ask_person
from ..common.step import Step
from .calls import PanelCalls
from .small import calls_for

VOTE = re.compile(r"\bVote\W{0,2}[:：](.*)\Z", re.IGNORECASE)


@node
def vote(state: PanelState, step: Step) -> PanelUpdate:
    """Before the discussion, a guest who gives an opening votes with that."""
    setup, when = state.setup, "after" if state.stop_reason else "before"
    voters = state.names if state.stop_reason else state.without_opening
    in_person = {guest["name"]: _in_person(guest, setup.options) for guest in setup.guests if guest["human"]}
    if state.stop_reason:
        step.account.release(0.4)  # the last vote is a part of the answer

    def ballot(name: str) -> Ballot:
        return in_person.get(name) or ballot_of(calls_for(GUEST + name, state, step), when)

    ballots = dict(zip(voters, step.account.each(ballot, voters), strict=True))
    if voters == state.names:
        step.emit({"event": "vote", "when": when, "ballots": ballots})
    return {"minutes": {"after": ballots} if state.stop_reason else {"before": ballots}}


def ballot_of(calls: PanelCalls, when: str) -> Ballot:
    """The call is the guest's own, so no other's ballot sways it, and its reason gives no note away."""
    passages = calls.passages(" ".join([calls.setup.question, *calls.setup.options]))
    otherwise = f"{calls.guest['name']} casts no vote {when} the discussion"
    reply = calls.step.try_call(calls.vote(passages), otherwise)
    return Ballot(option=reply.option, reason=reply.reason) if reply else Ballot(option=None, reason="")


def ballot_in(opening: str, options: list[str]) -> Ballot | None:
    """An opening gives its answer first, and its vote last."""
    line = VOTE.search(opening[-400:])
    chosen = [option for option in options if line and terms(option) == terms(line[1])]
    return Ballot(option=chosen[0], reason=sentences(opening)[0].strip()) if len(chosen) == 1 else None


def _in_person(guest: Guest, options: list[str]) -> Ballot:
    def read(answer: Any) -> Ballot:
        if answer in ({"abstain": True}, "/abstain"):
            return Ballot(option=None, reason="")
        picked, _, reason = str(answer).partition(": ")
        if fields := fields_of(answer):
            picked, reason = str(fields.get("option")), storable(str(fields.get("reason") or ""))
        if answer in options:
            picked, reason = answer, ""
        elif picked not in options and picked.isdecimal() and 1 <= int(picked[:9]) <= len(options):
            picked = options[int(picked) - 1]
        return Ballot(option=choice(picked, options), reason=reason.strip())

    prompt = "Vote with an option or its number, or /abstain. After a colon you may give your reason."
    return ask_person("vote", prompt, read, speaker=guest["name"], options=options)
