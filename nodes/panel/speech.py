"""From a model's reply to words that can stand in the transcript."""

import re
from collections.abc import Sequence

from ...services.llm import Reply, Unreadable, named
from ...services.text import (
    count_words,
    one_line,
    repeats,
    sentences,
    terms,
    whole_sentences,
    within_words,
    without_loops,
)
from ...state.panel import PanelState
from ...state.records import Source, Turn
from ..common.step import Step

LOOK_BACK = 60  # turns in which a near repeat is looked for
ASKS = re.compile(r"[?？؟][\"'”’*)]*\s*$|[かの]。\s*$")
OPENERS = re.compile(
    r"(?:Wh(?:at|y|en|ere|ich|o)|How|Do(?:es)?|Did|Is|Are|[CW]ould|Should|Can|Will|If|Given|However|Based|Tell|Please|The|Have|You|Your|In|As)\b"
)


class Repeated(Unreadable):
    def __init__(self) -> None:
        super().__init__("it repeated what was said before. Say something new")


def own_words(text: str, speaker: str, others: Sequence[str]) -> str:
    """The speaker's part of a reply, without a name label and without lines written for others."""
    names = "|".join(map(re.escape, sorted([speaker, *others], key=len, reverse=True)))
    opening = r"(?:^|(?<=[.!?。！？]) +)[ \t>#-]*(?:\[\d+\] *)?"  # of a line or a sentence, maybe with a turn's number
    label = rf"{opening}[*_\[]*({names})[*_\]]*(?: *\([^()\n]*\))?[*_]* *[:：](?:\*\*|__)?"
    before, *labelled = re.split(label, text, flags=re.IGNORECASE | re.MULTILINE)
    own = [
        words
        for name, words in zip(labelled[::2], labelled[1::2], strict=True)
        if name.casefold() == speaker.casefold()
    ]
    introduced = own and before.rstrip().endswith(":")  # "Here is my answer:"
    words = before if before.strip() and not introduced else own[0] if own else ""
    words = re.sub(r"^\s*\[\d+\]\s*|\n\s*\[\d+\].*", "", words, flags=re.DOTALL).strip()
    words = re.sub(r"^\[[A-Za-z ]+\]:?\s+(?=[A-Z])", "", words)  # "[Closing remarks] Thank you"
    if len(words) > 1 and words[0] in '"“「' and not re.search('["“”「」]', words[1:-1]):
        words = words[1:].rstrip('"”」')
    return words


def spoken(reply: Reply, state: PanelState, speaker: str, limit: int, *, to: str | None = None) -> str:
    """A clean speech of at most `limit` words. `to` is a guest whose name may open it."""
    others = [name for name in _everyone(state) if name not in (speaker, to)]
    text = own_words(reply.text, speaker, others)
    posing = re.match(r"(?:As|I am|I'm) (?:an? |the )?([^,.]+)[,.]", text)
    if not text or (posing and posing[1].casefold() in map(str.casefold, others)):
        raise Unreadable(f"it spoke for someone other than {speaker}")
    text = re.sub(
        rf"^(?:As (?:an? |the )?{re.escape(speaker)}, (?=I\b)|\((?:I, |As )?{re.escape(speaker)}\) )",
        "",
        text,
        flags=re.IGNORECASE,
    )
    if reply.cut and reply.text.rstrip().endswith(text):
        text = whole_sentences(text)
    unlooped = without_loops(text)
    if reply.cut and len(sentences(text)) > 3 * len(sentences(unlooped)):
        raise Repeated
    return within_words(one_line(unlooped), max(1, limit))


def new_part(text: str, transcript: Sequence[Turn]) -> str:
    """A speech without the long sentences that it copies from earlier turns."""
    recent = [turn["text"] for turn in transcript[-LOOK_BACK:]]
    if repeats(text, recent, 0.7) or any(text == turn["text"] for turn in transcript):
        raise Repeated
    fresh = "".join(s for s in sentences(text) if count_words(s) < 8 or not repeats(s, recent, 0.9)).strip()
    if not terms(fresh):
        raise Repeated
    return fresh


def statements(text: str) -> str:
    """A comment must not ask, or someone other than the next speaker would be asked."""
    return "".join(sentence for sentence in sentences(text) if not ASKS.search(sentence)).strip()


def addressed(question: str, speaker: str, state: PanelState) -> str:
    """The question as put to `speaker`, whoever the model has put it to."""
    names = "|".join(map(re.escape, sorted(_everyone(state), key=len, reverse=True)))
    opening = rf"(?:^|(?<=[.!?] ))(?:(?:So|Now|And|Well),? )?(?:{names})(?:님|씨|さん)?\s*[,:，、]\s*"
    vocative = rf"{opening}|, (?:{names})(?:,|(?=[?.]))"
    question = re.sub(vocative, "", question, flags=re.IGNORECASE).strip()
    if speaker in named(question[: len(speaker) + 3], state.names):
        return question
    if OPENERS.match(question):
        question += "?" * question[-1].isalnum()
        question = question[0].lower() + question[1:]
    return f"{speaker}{'、' if re.search('[ぁ-ヿ]', question) else ', '}{question}"


def draft(text: str, state: PanelState, speaker: str, step: Step) -> None:
    """Show a speech while it comes, except for what may yet turn out a label or a repeat."""
    everyone = _everyone(state)
    text = one_line(own_words(text, speaker, [name for name in everyone if name != speaker]))
    if count_words(text) > 5 and not any(text[:-1] in turn["text"] for turn in state.transcript[-LOOK_BACK:]):
        step.emit({"event": "draft", "speaker": speaker, "task": None, "text": text})


def take_turn(
    state: PanelState,
    step: Step,
    speaker: str,
    text: str,
    *,
    sources: Sequence[Source] = (),
    next_speaker: str | None = None,
    why: str | None = None,
) -> Turn:
    kind = "guest" if speaker in state.names else "director"
    turn = Turn(
        turn=len(state.transcript) + 1, speaker=speaker, kind=kind, text=text,
        sources=list(sources), next_speaker=next_speaker, why=why,
    )  # fmt: skip
    announce(turn, step)
    return turn


def announce(turn: Turn, step: Step) -> None:
    step.emit({"event": "turn", "turn": turn})
    step.publish(turn["text"], turn["speaker"], speaker=turn["speaker"], turn=turn["turn"], kind=turn["kind"])


def _everyone(state: PanelState) -> list[str]:
    audience = [turn["speaker"] for turn in state.transcript[:1]]
    return list(dict.fromkeys([*state.names, state.setup["director"]["name"], *audience]))
