"""Which of a guest's private notes the others have yet to hear."""

from ...services.text import count_words, overlap, repeats, sentences
from ...state.panel import Guest, PanelState
from ...state.records import Turn

SAID = 0.6  # the share of a fact's words that a guest must have spoken
ROOM = 0.8  # the share of a speech that facts may take


def unsaid(state: PanelState, guest: Guest) -> list[str]:
    said = " ".join(turn["text"] for turn in state.speeches_of(guest["name"]))
    heard = [turn["text"] for turn in state.speeches if turn["speaker"] != guest["name"]]

    def news(fact: str) -> str:
        """Less the sentences that another guest, who knew them too, has told."""
        return "".join(s for s in sentences(fact) if count_words(s) < 5 or not repeats(s, heard)).strip()

    return [fact for fact in map(news, _facts(state, guest)) if fact and overlap(fact, said) < SAID]


def to_tell(state: PanelState, guest: Guest) -> list[str]:
    """As many unsaid facts as one speech holds. A guest gets one more turn for them than they need."""
    needed = len(_portions(_facts(state, guest), state))
    if not needed or len(state.speeches_of(guest["name"])) > needed:
        return []
    return next(iter(_portions(unsaid(state, guest), state)), [])


def holding_back(state: PanelState) -> list[str]:
    return [guest["name"] for guest in state.setup["guests"] if to_tell(state, guest)]


def revelations(state: PanelState) -> list[Turn]:
    """For each fact that has come out, the first speech that told it."""
    turns = {}
    for guest in state.setup["guests"]:
        for fact in _facts(state, guest):
            telling = (t for t in state.speeches_of(guest["name"]) if overlap(fact, t["text"]) >= SAID)
            if turn := next(telling, None):
                turns[turn["turn"]] = turn
    return [turns[number] for number in sorted(turns)]


def _facts(state: PanelState, guest: Guest) -> list[str]:
    """The notes, with a long one in parts that each fit a speech."""
    return ["".join(part).strip() for note in guest["notes"] for part in _portions(sentences(note), state)]


def _portions(texts: list[str], state: PanelState) -> list[list[str]]:
    """Runs of texts that fit a speech. A longer text stands alone."""
    portions: list[list[str]] = []
    left = 0.0
    for text in texts:
        if not portions or count_words(text) > left:
            portions.append([])
            left = state.setup["word_limit"] * ROOM
        portions[-1].append(text)
        left -= count_words(text)
    return portions
