"""The end: the answer is written and checked, and the brief adds the vote, the flags and the sources."""

from typing import Any

from langchain_core.messages import AIMessage

from ...services.text import one_line
from ...state.panel import PanelState, PanelUpdate
from ...state.records import persona
from ...state.run import Update
from ..common.answers import (
    answer_section,
    check_answer,
    checks_section,
    section,
    sources_section,
    write_answer,
)
from ..common.node import node
from ..common.step import Step
from .small import calls_for


@node
def write(state: PanelState, step: Step) -> PanelUpdate:
    """Write the answer, for someone who was not there."""
    return {"answer": _answer(state, step)}


@node
def check(state: PanelState, step: Step) -> Update:
    """Check the answer's claims against their sources."""
    if not state.setup.check:
        return {}
    return check_answer(calls_for("writer", state, step), calls_for("checker", state, step))


@node
def brief(state: PanelState, step: Step) -> PanelUpdate:
    """Put the result together."""
    calls, answer = calls_for("writer", state, step), state.answer or _answer(state, step)
    if state.setup.check and not state.answer and calls.evidence.exists:
        step.warn("The answer's claims were not checked, as the run had no step left for that.")
    sections = [
        answer_section(answer, calls, "The brief"),
        section(calls.language, "The vote", _account_of_the_vote(state)),
        checks_section(state.claims, calls) if state.setup.purpose != "show" or state.claims else "",
        sources_section(answer, calls),
    ]
    text = "\n\n".join(filter(None, sections))
    unsettled = [point["text"] for point in state.points if point["status"] != "agreed"]
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": text})
    return {
        "answer": answer,
        "claims": state.claims,  # a run of format 1 has never written these two
        "points": state.points,
        "minutes": {"brief": text, "open_questions": unsettled},
        "messages": [AIMessage(text, name="brief")],
        "output": result(state) | {"brief": text, "open_questions": unsettled},
    }


def result(state: PanelState) -> dict[str, Any]:
    """The output's fields that are not kept in the state under their own names."""
    setup, closed = state.setup, bool(state.stop_reason)
    return {
        "topic": setup.topic,
        "question": setup.question,
        "seed": setup.seed,
        "director": persona(setup.director),
        "guests": [persona(guest) for guest in setup.guests],
        "brief": state.minutes.get("brief") if closed else None,
        "open_questions": state.minutes.get("open_questions", []) if closed else [],
        "vote": state.outcome,
    }


def _answer(state: PanelState, step: Step) -> str:
    calls = calls_for("writer", state, step)
    if answer := write_answer(calls, "The brief only quotes each guest's last words. The model wrote none"):
        return answer
    last = {turn["speaker"]: turn for turn in state.speeches if turn["text"]}
    quoted = (f"**{name}** [turn {turn['turn']}]: {turn['text']}" for name, turn in last.items())
    return "\n\n".join([calls.language.say("The panel reached no written answer."), *quoted])


def _account_of_the_vote(state: PanelState) -> list[str]:
    if not (vote := state.outcome):
        return []
    changes = [
        f"{name} changed from {before} to {ballot['option']}: {one_line(ballot['reason']) or 'no reason given.'}"
        for name, ballot in vote["after"].items()
        if ballot["option"]
        and (before := vote["before"].get(name, ballot)["option"]) not in (None, ballot["option"])
    ]
    outcome = f"**{vote['winner']}** wins." if vote["winner"] else "No option wins."
    counts = f"{outcome} Before: {state.tally('before')}. After: {state.tally('after')}."
    return [counts, *(changes or ["Nobody changed their vote."])]
