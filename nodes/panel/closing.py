"""The brief: the model finds the points, and code checks its citations and counts the vote."""

import re
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage

from ...services.account import NoReply
from ...services.replies import Reply, Unreadable, as_list, as_text, bullets, fields_of, numbers
from ...services.text import repeats, whole_sentences
from ...state.panel import PanelState
from ...state.records import Vote, persona
from ...state.run import Update
from .. import budget
from ..citations import Citations, section, sources_section
from ..step import Step
from .requests import Requests
from .speech import ASKS
from .voting import outcome, tally


@dataclass
class Findings:
    answer: str
    agree: list[tuple[str, list[int]]] = field(default_factory=list)
    differ: list[tuple[str, list[int]]] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    prose: bool = False  # the model wrote the whole brief, and not its parts


def brief(state: PanelState, step: Step) -> Update:
    """Write the brief, and put the result together."""
    setup, ask, vote = state.setup, Requests(state, step.services.prompts), outcome(state)
    step.account.allowance = budget.allowance(setup, state.used, keeping=(0, 0))
    try:
        findings = step.model.ask(ask.brief(_count(vote["after"]) if vote else ""), _read)
    except NoReply as why:
        step.warn(f"The brief only quotes each guest's last words. The model wrote none, as {why}.")
        findings = _last_words(state)

    uses = [(turn["turn"], turn["sources"]) for turn in state.speeches]
    retrieved = [source for _, sources in uses for source in sources]
    citations = Citations("turn", range(1, len(state.transcript) + 1), retrieved, step, "The brief")

    def cited(points: list[tuple[str, list[int]]]) -> list[str]:
        checked = [(citations.checked(point), turns) for point, turns in points]
        return [f"{point} {citations.marks(t for t in turns if f'[turn {t}]' not in point)}".strip() for point, turns in checked]

    open_questions = [citations.checked(question) for question in findings.open]
    answer = citations.checked(findings.answer)
    sections = [
        answer if findings.prose else f"## {ask.language.say('Answer')}\n\n{answer}",
        section(ask.language, "The vote", _account_of(vote) if vote else []),
        section(ask.language, "Where the guests agree", cited(findings.agree)),
        section(ask.language, "Where they differ", cited(findings.differ)),
        section(ask.language, "Still open", [] if findings.prose else open_questions),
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


def _read(reply: Reply) -> Findings:
    if not (fields := reply.fields()):
        text = whole_sentences(reply.text) if reply.cut else reply.text
        return Findings(text, open=[item for item in bullets(text) if ASKS.search(item)], prose=True)
    if not (answer := as_text(fields.get("answer"))):
        raise Unreadable('it had no "answer"')
    if reply.cut and isinstance(last := list(fields.values())[-1], list):
        del last[-1:]
    said: list[str] = []

    def points(value: Any) -> list[tuple[str, list[int]]]:
        kept = []
        for entry in as_list(value):
            text = as_text(fields_of(entry).get("point", entry))
            if text.strip(".?… ") and not repeats(text, said):
                said.append(text)
                kept.append((text, numbers(fields_of(entry).get("turns"))))
        return kept

    agree, differ, still_open = (points(fields.get(key)) for key in ("agree", "differ", "open"))
    answer = whole_sentences(answer) if reply.cut and len(fields) == 1 else answer
    return Findings(answer, agree, differ, [question for question, _ in still_open])


def _last_words(state: PanelState) -> Findings:
    last = {turn["speaker"]: turn for turn in state.speeches if turn["text"]}
    quotes = "".join(f"\n- {name}: {turn['text']} [turn {turn['turn']}]" for name, turn in last.items())
    return Findings(f"The panel reached no written answer.\n{quotes}", open=[re.sub(r"\s+", " ", state.setup["question"])])


def _count(ballots: Any) -> str:
    return ", ".join(f"{option} {count}" for option, count in tally(ballots)) or "no votes"


def _account_of(vote: Vote) -> list[str]:
    result = f"**{vote['winner']}** wins." if vote["winner"] else "No option wins."
    changes = [
        f"{name} changed from {before} to {ballot['option']}: {ballot['reason'] or 'no reason given.'}"
        for name, ballot in vote["after"].items()
        if ballot["option"] and (before := vote["before"].get(name, ballot)["option"]) not in (None, ballot["option"])
    ]
    return [f"{result} Before: {_count(vote['before'])}. After: {_count(vote['after'])}.", *(changes or ["Nobody changed their vote."])]
