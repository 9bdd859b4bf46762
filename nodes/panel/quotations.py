"""A small model's brief. In its own words it would turn a claim round, so code quotes the guests."""

import re

from ...services.llm import Reply, Unreadable
from ...services.text import one_line, overlap, sentences, whole_sentences
from ...state.errors import NoReply
from ...state.records import Turn
from ..common.step import Step
from .findings import Findings, quoted
from .requests import Requests
from .speech import ASKS, own_words

SUPPORTED = 0.6  # the share of a point's words that a turn must hold
DENIES = re.compile(r"\b(?:not|no|never|cannot|against|opposes?)\b|n['’]t\b|않|없|ない|ません", re.IGNORECASE)

Spoken = list[list[Turn]]  # each guest's speeches


def quotations(ask: Requests, winner: str | None, step: Step) -> Findings:
    """The model only suggests a point of agreement, which every guest must bear out, and an open question."""
    state = ask.state
    latest = [turn for turn in state.speeches[state.setup["base"] :] if turn["text"]]  # since a follow-up
    spoken = [turns for name in state.names if (turns := [t for t in latest if t["speaker"] == name])]
    if not spoken:
        return Findings(ask.language.say("The panel reached no written answer."))
    if winner:
        answer = f"{ask.language.say('The vote chose:')} **{winner}**"
    else:
        words, [turn] = quoted(_most_shared(spoken, state.setup["topic"]))
        lead = ask.language.say(
            "No vote decided it. This speech shares most words with the others, and may be a minority view:"
        )
        answer = f"{lead} {words} [turn {turn}]"
    found = Findings(answer, stands=[quoted(turns[0]) for turns in spoken])

    def piece(name: str) -> list[str]:
        return step.model.ask(ask.brief_piece(name), lambda reply: _sentences(reply, ask))

    try:
        if len(spoken) > 1 and (turns := _backing(point := piece("agree")[0], spoken, state.setup["topic"])):
            found.agree.append((point, turns))
        found.open += [text for text in piece("open") if ASKS.search(text)][:1]
    except NoReply as why:
        step.warn(f"The brief is not whole, as {why}.")
    return found


def _most_shared(spoken: Spoken, topic: str) -> Turn:
    said = {turns[0]["speaker"]: " ".join(turn["text"] for turn in turns) for turns in spoken}
    return max(
        (turn for turns in spoken for turn in turns),
        key=lambda turn: sum(
            overlap(turn["text"], said[name], topic) for name in said if name != turn["speaker"]
        ),
    )


def _backing(point: str, spoken: Spoken, topic: str) -> list[int]:
    """A turn of each guest that bears the point out, or none if one guest has none."""
    claim = point.partition(" that ")[2] or point

    def bears(turn: Turn) -> bool:
        same_way = bool(DENIES.search(claim)) == bool(DENIES.search(turn["text"]))
        return same_way and overlap(claim, turn["text"], topic) >= SUPPORTED

    found = [turn["turn"] for turns in spoken for turn in list(filter(bears, turns))[:1]]
    return found if len(found) == len(spoken) else []


def _sentences(reply: Reply, ask: Requests) -> list[str]:
    if not (text := own_words(reply.text, ask.director, ask.state.names)):
        raise Unreadable("it was a new speech, and no summary")
    return [sentence.strip() for sentence in sentences(one_line(whole_sentences(text)))]
