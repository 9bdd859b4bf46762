"""The brief: the model finds the points, and code checks its citations and counts the vote."""

from typing import Any

from langchain_core.messages import AIMessage

from ...state.panel import PanelState
from ...state.records import Vote, persona
from ...state.run import Update
from ..common import budget
from ..common.citations import Citations, section, sources_section
from ..common.step import Step
from .findings import findings
from .quotations import quotations
from .requests import Requests
from .voting import outcome, tally


def brief(state: PanelState, step: Step) -> Update:
    """Write the brief, and put the result together."""
    setup, ask, vote = state.setup, Requests(state, step), outcome(state)
    step.account.budget.limit = budget.allowance(setup, state.used, keeping=(0, 0))
    if ask.small:
        found = quotations(ask, vote["winner"] if vote else None, step)
    else:
        found = findings(ask, _count(vote["after"]) if vote else "", step)

    uses = [(turn["turn"], turn["sources"]) for turn in state.speeches]
    retrieved = [source for _, sources in uses for source in sources]
    citations = Citations("turn", range(1, len(state.transcript) + 1), retrieved, step, "The brief")

    def cited(points: list[tuple[str, list[int]]]) -> list[str]:
        checked = [(citations.checked(point), turns) for point, turns in points]
        return [
            f"{point} {citations.marks(t for t in turns if f'[turn {t}]' not in point)}".strip()
            for point, turns in checked
        ]

    open_questions = [citations.checked(question) for question in found.open]
    answer = citations.checked(found.answer)
    sections = [
        answer if found.prose else f"## {ask.language.say('Answer')}\n\n{answer}",
        section(ask.language, "The vote", _account_of(vote) if vote else []),
        section(ask.language, "Where the guests agree", cited(found.agree)),
        section(ask.language, "Where they differ", cited(found.differ)),
        section(ask.language, "Where each guest stands", cited(found.stands)),
        section(ask.language, "Still open", [] if found.prose else open_questions),
        sources_section(ask.language, "turn", uses),
    ]
    text = "\n\n".join(filter(None, sections))
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": text})
    return {
        "minutes": {"brief": text, "open_questions": open_questions},
        "messages": [AIMessage(text, name="brief")],
        **result(state),
        "brief": text,
        "open_questions": open_questions,
    }


def result(state: PanelState) -> Update:
    """The output's fields that are not kept in the state under their own names."""
    setup, closed = state.setup, bool(state.stop_reason)
    return {
        "topic": setup["topic"],
        "question": setup["question"],
        "seed": setup["seed"],
        "director": persona(setup["director"]),
        "guests": [persona(guest) for guest in setup["guests"]],
        "brief": state.minutes.get("brief") if closed else None,
        "open_questions": state.minutes.get("open_questions", []) if closed else [],
        "vote": outcome(state),
    }


def _count(ballots: Any) -> str:
    return ", ".join(f"{option} {count}" for option, count in tally(ballots)) or "no votes"


def _account_of(vote: Vote) -> list[str]:
    result = f"**{vote['winner']}** wins." if vote["winner"] else "No option wins."
    changes = [
        f"{name} changed from {before} to {ballot['option']}: {ballot['reason'] or 'no reason given.'}"
        for name, ballot in vote["after"].items()
        if ballot["option"]
        and (before := vote["before"].get(name, ballot)["option"]) not in (None, ballot["option"])
    ]
    return [
        f"{result} Before: {_count(vote['before'])}. After: {_count(vote['after'])}.",
        *(changes or ["Nobody changed their vote."]),
    ]
