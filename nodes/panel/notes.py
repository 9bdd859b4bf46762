"""Which of a guest's private notes the others have yet to hear."""

import re

from ...services.text import count_words, overlap, repeats, sentences
from ...state.panel import Guest, PanelState
from ...state.records import Turn

SAID = 0.6  # the share of a fact's words that a guest must have spoken
ROOM = 0.8  # the share of a speech that facts may take
HEADING = 8  # words, at most
BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")

Fact = tuple[str, list[str]]  # the heading that it stands under, if any, and its sentences


def unsaid(state: PanelState, guest: Guest, first: int = 0) -> list[str]:
    """From the fact in that place on, and then those before it."""
    said = " ".join(turn["text"] for turn in state.speeches_of(guest["name"]))
    heard = [turn["text"] for turn in state.speeches if turn["speaker"] != guest["name"]]

    def news(fact: Fact) -> Fact:
        """Less the sentences that another guest, who knew them too, has told."""
        heading, own = fact
        return heading, [s for s in own if count_words(s) < 5 or not repeats(s, heard)]

    facts = [*map(news, _facts(state, guest))]
    return [_written(fact) for fact in facts[first:] + facts[:first] if fact[1] and not _is_in(fact, said)]


def to_tell(state: PanelState, guest: Guest) -> list[str]:
    """As many unsaid facts as one speech holds. A guest gets one more turn for them than they need."""
    planned = _portions([*map(_written, _facts(state, guest))], _room(state))
    turns = len(state.speeches_of(guest["name"]))
    if not planned or turns > len(planned):
        return []
    tried = sum(map(len, planned[:turns]))  # a fact that did not come out must not hold up the rest
    return next(iter(_portions(unsaid(state, guest, tried), _room(state))), [])


def holding_back(state: PanelState) -> list[str]:
    return [guest["name"] for guest in state.setup["guests"] if to_tell(state, guest)]


def revelations(state: PanelState) -> list[Turn]:
    """For each fact that has come out, the first speech that told it."""
    turns = {}
    for guest in state.setup["guests"]:
        for fact in _facts(state, guest):
            telling = (t for t in state.speeches_of(guest["name"]) if _is_in(fact, t["text"]))
            if turn := next(telling, None):
                turns[turn["turn"]] = turn
    return [turns[number] for number in sorted(turns)]


def _facts(state: PanelState, guest: Guest) -> list[Fact]:
    """The notes, in parts that each fit a speech. Each keeps its heading, which may say whom it is about."""
    return [
        (heading, part)
        for note in guest["notes"]
        for heading, text in _sections(note)
        for part in _portions(sentences(text), _room(state) - count_words(heading))
    ]


def _sections(note: str) -> list[tuple[str, str]]:
    lines = [line for line in note.splitlines(keepends=True) if line.strip()]
    sections = [("", "")]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        heading, text = sections[-1]
        marked = line.startswith("#") or line.rstrip().endswith((":", "："))
        opens_list = BULLET.match(following) and not line.startswith("  ")
        if following and (marked or opens_list) and count_words(line) <= HEADING and not BULLET.match(line):
            sections.append((line if text else heading + line, ""))
        else:
            sections[-1] = heading, text + line
    return sections


def _written(fact: Fact) -> str:
    heading, own = fact
    return (heading + "".join(own)).strip()


def _is_in(fact: Fact, speech: str) -> bool:
    """A heading is said with each of its parts, so it counts only where the part has no telling word."""
    own = "".join(fact[1])
    return overlap(own if overlap(own, own) else _written(fact), speech) >= SAID


def _room(state: PanelState) -> float:
    return state.setup["word_limit"] * ROOM


def _portions(texts: list[str], room: float) -> list[list[str]]:
    """Runs of texts with at most `room` words. A longer text stands alone."""
    portions: list[list[str]] = []
    left = 0.0
    for text in texts:
        if not portions or count_words(text) > left:
            portions.append([])
            left = room
        portions[-1].append(text)
        left -= count_words(text)
    return portions
