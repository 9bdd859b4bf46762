"""What a panel came to, as the model tells it."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...services.account import NoReply
from ...services.replies import Reply, Unreadable, as_list, as_text, bullets, fields_of, numbers
from ...services.text import one_line, overlap, repeats, sentences, whole_sentences
from ...state.panel import PanelState
from ...state.records import Turn
from ..step import Step
from .requests import Requests
from .speech import ASKS, own_words

SUPPORTED = 0.6  # the share of a point's words that a turn must hold
AGREED = re.compile(r"\bagreed? that\b")


@dataclass
class Findings:
    answer: str
    agree: list[tuple[str, list[int]]] = field(default_factory=list)
    differ: list[tuple[str, list[int]]] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    prose: bool = False  # the model wrote the whole brief, and not its parts


def findings(ask: Requests, tally: str, step: Step) -> Findings:
    try:
        return _piece_by_piece(ask, tally, step) if ask.small else step.model.ask(ask.brief(tally), _read)
    except NoReply as why:
        step.warn(f"The brief only quotes each guest's last words. The model wrote none, as {why}.")
        return _last_words(ask.state)


def _piece_by_piece(ask: Requests, tally: str, step: Step) -> Findings:
    """A small model cites at random and invents agreement. So code finds the turns that bear a point out."""
    state = ask.state

    def piece(name: str, speaker: str = "", length: int = 1) -> str:
        def read(reply: Reply) -> str:
            # It may write on in the transcript's form, and even make up a speech.
            others = [name for name in state.names if name != speaker]
            if not (text := own_words(reply.text, ask.director, others)):
                raise Unreadable("it was a new speech, and no summary")
            return one_line("".join(sentences(whole_sentences(text))[:length]))

        return step.model.ask(ask.brief_piece(name, speaker, tally), read)

    def nearest(point: str, turns: list[Turn]) -> tuple[float, Turn]:
        return max(
            ((overlap(point, t["text"], state.setup["topic"]), t) for t in turns), key=lambda hit: hit[0]
        )

    spoke = {
        name: turns
        for name in state.names
        if (turns := [t for t in state.speeches if t["speaker"] == name and t["text"]])
    }

    def backing(point: str) -> list[int]:
        """A turn of each guest that bears the point out, or none if one guest has none."""
        hits = [nearest(point.partition(" that ")[2] or point, turns) for turns in spoke.values()]
        return [turn["turn"] for _, turn in hits] if all(support >= SUPPORTED for support, _ in hits) else []

    answer = sentences(piece("answer", length=3))
    found = Findings("".join([s for s in answer if not AGREED.search(s) or backing(s)] or answer).strip())
    try:
        for name, turns in spoke.items():
            view = piece("view", name, length=2)
            support, turn = nearest(view.removeprefix(name), turns)
            # It may have credited this guest with another's point.
            if support < max(SUPPORTED * 2 / 3, nearest(view.removeprefix(name), state.speeches)[0]):
                view = f'{name}: "{turn["text"]}"'
            found.differ.append((view, [turn["turn"]]))
        point = piece("agree")
        if len(turns := backing(point)) > 1:
            found.agree.append((point, turns))
        found.open += [text.rpartition(": ")[2] for text in [piece("open")] if ASKS.search(text)]
    except NoReply as why:
        step.warn(f"The brief is not whole, as {why}.")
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
    return Findings(answer, agree, differ, [question for question, _ in still_open])


def _last_words(state: PanelState) -> Findings:
    last = {turn["speaker"]: turn for turn in state.speeches if turn["text"]}
    quotes = "".join(f"\n- {name}: {turn['text']} [turn {turn['turn']}]" for name, turn in last.items())
    return Findings(
        f"The panel reached no written answer.\n{quotes}", open=[one_line(state.setup["question"])]
    )
