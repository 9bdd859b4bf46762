"""What a panel came to, as the model tells it."""

from dataclasses import dataclass, field
from typing import Any

from ...services.llm import Reply, Unreadable, as_list, as_text, bullets, fields_of, numbers
from ...services.text import one_line, repeats, whole_sentences, within_words
from ...state.errors import NoReply
from ...state.panel import PanelState
from ...state.records import Turn
from ..common.step import Step
from .requests import Requests
from .speech import ASKS

QUOTED_WORDS = 60


@dataclass
class Findings:
    answer: str
    agree: list[tuple[str, list[int]]] = field(default_factory=list)
    differ: list[tuple[str, list[int]]] = field(default_factory=list)
    stands: list[tuple[str, list[int]]] = field(default_factory=list)  # quoted, in place of `differ`
    open: list[str] = field(default_factory=list)
    prose: bool = False  # the model wrote the whole brief, and not its parts


def findings(ask: Requests, tally: str, step: Step) -> Findings:
    try:
        found = step.model.ask(ask.brief(tally), _read)
    except NoReply as why:
        step.warn(f"The brief only quotes each guest's last words. The model wrote none, as {why}.")
        answer = ask.language.say("The panel reached no written answer.")
        return Findings(answer, stands=_last_words(ask.state), open=[one_line(ask.setup["question"])])
    if not (found.prose or found.agree or found.differ) and len(stands := _last_words(ask.state)) > 1:
        step.warn("The brief quotes each guest's last words. The model named no agreement and no difference.")
        found.stands = stands
    return found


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
    return Findings(answer, agree, differ, open=[question for question, _ in still_open])


def quoted(turn: Turn) -> tuple[str, list[int]]:
    return f"{turn['speaker']}: “{within_words(turn['text'], QUOTED_WORDS)}”", [turn["turn"]]


def _last_words(state: PanelState) -> list[tuple[str, list[int]]]:
    return [*map(quoted, {turn["speaker"]: turn for turn in state.speeches if turn["text"]}.values())]
