"""Which of a guest's private notes the others have yet to hear."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...services.text import count_words, overlap, repeats, sentences
from ...state.panel import Guest, PanelState

SAID = 0.6  # the share of a fact's words that a guest must have spoken
HEADING = 8  # words, at most
BULLET = re.compile(r"\s*+(?:[-*•]|\d+[.)])\s")


class Fact(NamedTuple):
    heading: str  # which may say whom it is about
    text: str


def untold(state: PanelState, guest: Guest) -> list[Fact]:
    """Less what another guest, who knew it too, has told."""
    if not guest["notes"]:
        return []
    said = " ".join(state.words_of(guest["name"]))
    heard = [text for name in state.names if name != guest["name"] for text in state.words_of(name)]

    def is_told(fact: Fact) -> bool:
        telling = fact.text if overlap(fact.text, fact.text) else fact.heading + fact.text
        return overlap(telling, said) >= SAID or (count_words(fact.text) >= 5 and repeats(fact.text, heard))

    return [fact for note in guest["notes"] for fact in _facts(note) if not is_told(fact)]


def holding_back(state: PanelState) -> list[str]:
    """Those with something untold. A guest gets one more speech for their notes than they should need."""
    return [
        guest["name"]
        for guest in state.setup.guests
        if guest["notes"]
        and not guest["human"]
        and len(state.speeches_of(guest["name"]))
        <= count_words(" ".join(guest["notes"])) // state.setup.word_limit
        and untold(state, guest)
    ]


def may_close_early(state: PanelState) -> bool:
    """Not while notes are untold or a person has yet to speak, and not if the user asked for a length."""
    guests, spoken = state.setup.guests, {turn["speaker"] for turn in state.speeches[state.setup.base :]}
    is_due = (guest["name"] not in spoken if guest["human"] else untold(state, guest) for guest in guests)
    return not (state.setup.min_turns_given or any(is_due))


def as_notes(facts: Sequence[Fact]) -> list[str]:
    """Each run of facts under its heading."""
    runs = groupby(facts, lambda fact: fact.heading)
    return [(heading + "".join(fact.text for fact in run)).strip() for heading, run in runs]


def _facts(note: str) -> list[Fact]:
    lines = [f"{line}\n" for line in note.splitlines() if line.strip()]
    facts, heading, is_used = [], "", False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        marked = line.startswith("#") or line.rstrip().endswith((":", "："))
        opens_list = BULLET.match(following) and not line.startswith("  ")
        if following and (marked or opens_list) and count_words(line) <= HEADING and not BULLET.match(line):
            heading, is_used = line if is_used else heading + line, False
        else:
            facts += [Fact(heading, sentence) for sentence in sentences(line)]
            is_used = True
    return facts
