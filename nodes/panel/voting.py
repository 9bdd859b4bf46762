"""The vote: each guest alone, before the discussion and after it."""

from typing import Any

from ...services.bundle import GUEST
from ...services.llm import choice, fields_of, storable
from ...state.panel import Guest, PanelState, PanelUpdate
from ...state.records import Ballot
from ..common.node import node
from ..common.people import ask_person
from ..common.step import Step
from .small import calls_for


@node
def vote(state: PanelState, step: Step) -> PanelUpdate:
    """No ballot enters a prompt, so no guest is swayed by another's, and no reason gives a note away."""
    setup, when = state.setup, "after" if state.stop_reason else "before"
    in_person = {guest["name"]: _in_person(guest, setup.options) for guest in setup.guests if guest["human"]}
    calls = {name: calls_for(GUEST + name, state, step) for name in state.names if name not in in_person}
    question = " ".join([setup.question, *setup.options])
    asked = {name: own.vote(own.passages(question)) for name, own in calls.items()}

    def ballot(name: str) -> Ballot:
        if name in in_person:
            return in_person[name]
        reply = step.try_call(asked[name], f"{name} casts no vote {when} the discussion")
        return Ballot(option=reply.option, reason=reply.reason) if reply else Ballot(option=None, reason="")

    if state.stop_reason:
        step.account.release(0.4)  # the last vote is a part of the answer
    ballots = dict(zip(state.names, step.account.each(ballot, state.names), strict=True))
    step.emit({"event": "vote", "when": when, "ballots": ballots})
    return {"minutes": {"after": ballots} if state.stop_reason else {"before": ballots}}


def _in_person(guest: Guest, options: list[str]) -> Ballot:
    def read(answer: Any) -> Ballot:
        picked, _, reason = str(answer).partition(": ")
        if fields := fields_of(answer):
            picked, reason = str(fields.get("option")), storable(str(fields.get("reason") or ""))
        if answer in options:
            picked, reason = answer, ""
        elif picked not in options and picked.isdecimal() and 1 <= int(picked[:9]) <= len(options):
            picked = options[int(picked) - 1]
        return Ballot(option=choice(picked, options), reason=reason.strip())

    prompt = "Vote with an option or its number. After a colon you may give your reason."
    return ask_person("vote", prompt, read, speaker=guest["name"], options=options)
