"""The vote: each guest alone, before the discussion and after it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...services.budget import OutOfBudget
from ...services.llm import Reply, Unreadable, as_text, choice, fields_of
from ...services.text import within_words
from ...state.errors import NoReply
from ...state.panel import Guest, PanelState
from ...state.records import Ballot, Vote
from ...state.run import Update
from ..common import budget
from ..common.passages import relevant
from ..common.people import ask_person
from ..common.step import Step
from .forecast import PASSAGES
from .requests import Requests


def vote(state: PanelState, step: Step) -> Update:
    """No ballot enters a prompt, so no guest is swayed by another's, and no reason gives a note away."""
    setup, ask = state.setup, Requests(state, step)
    when = "after" if state.stop_reason else "before"
    if state.stop_reason:
        step.account.budget.limit = budget.allowance(setup, state.used, keeping=setup["last_call"])
    ballots = {
        guest["name"]: _in_person(guest, setup["options"]) for guest in setup["guests"] if guest["human"]
    }
    try:
        passages = relevant(
            setup, state.passages, " ".join([setup["question"], *setup["options"]]), PASSAGES, step
        )
    except OutOfBudget:
        step.warn("The guests vote without the documents, as the budget is spent.")
        passages = []

    def ballot(guest: Guest) -> Ballot:
        name = guest["name"]
        model = step.model_of(name)
        try:
            return ballots.get(name) or model.ask(
                ask.vote(guest, passages), lambda r: read_ballot(r, setup["options"])
            )
        except NoReply as why:
            step.warn(f"{name} casts no vote {when} the discussion, as {why}.")
            return Ballot(option=None, reason="")

    ballots = dict(zip(state.names, step.account.each(ballot, setup["guests"]), strict=True))
    step.emit({"event": "vote", "when": when, "ballots": ballots})
    return {"minutes": {when: ballots}}


def read_ballot(reply: Reply, options: Sequence[str]) -> Ballot:
    if fields := reply.fields():
        if "option" not in fields:
            raise Unreadable('it had no "option". Be shorter')
        return Ballot(
            option=choice(reply, "option", options), reason=within_words(as_text(fields.get("reason")), 80)
        )
    # In prose, the choice follows the reasons.
    return Ballot(
        option=choice(Reply(reply.text.splitlines()[-1]), "", options),
        reason=within_words(as_text(reply.text), 80),
    )


def tally(ballots: Mapping[str, Ballot]) -> list[tuple[str, int]]:
    return Counter(ballot["option"] for ballot in ballots.values() if ballot["option"]).most_common()


def outcome(state: PanelState) -> Vote | None:
    if not state.setup["options"]:
        return None
    after = state.minutes.get("after", {})
    counts = tally(after)
    leaders = [option for option, count in counts if count == counts[0][1]]
    return Vote(
        before=state.minutes.get("before", {}), after=after, winner=leaders[0] if len(leaders) == 1 else None
    )


def _in_person(guest: Guest, options: list[str]) -> Ballot:
    def read(answer: Any) -> Ballot:
        fields = fields_of(answer)
        picked, _, reason = (
            (str(fields.get("option")), "", as_text(fields.get("reason")))
            if fields
            else str(answer).partition(": ")
        )
        if answer in options:
            picked, reason = answer, ""
        elif picked not in options and picked.isdecimal() and 1 <= int(picked[:9]) <= len(options):
            picked = options[int(picked) - 1]
        return Ballot(option=choice(Reply(picked), "", options), reason=reason.strip())

    prompt = "Vote with an option or its number. After a colon you may give your reason."
    return ask_person("vote", prompt, read, speaker=guest["name"], options=options)
