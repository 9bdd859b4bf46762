"""A speech: the check that it is the speaker's own, and its way into the transcript."""

import re
from collections.abc import Sequence

from ...services.llm import ModelRetry, OnText, named
from ...services.text import terms, without_code
from ...state.panel import PanelState
from ...state.records import Turn
from ..common.step import Step

LOOK_BACK = 60  # turns in which a repeat is looked for
NUMBER = r"\[(?:turn |opening )?\d+\]"  # as the prompts label a speech
HONORIFIC = "(?: ?(?:님|씨|さん|先生|様))?"


def own_speech(text: str, speaker: str, others: Sequence[str]) -> str:
    """Without the speaker's own label. A line under another's name may address them, or may speak for them."""
    text = without_label(text, speaker)
    if others and (line := re.search(f"^{_label(others)}", without_code(text), re.MULTILINE | re.IGNORECASE)):
        before = text[: line.start()].rstrip()
        outcome = "What stood before that line is kept" if before else "It is kept as it came"
        raise ModelRetry(
            f'a line began with "{line[1]}:", as if {line[1]} were speaking. Speak as {speaker} alone',
            keep=before or text,
            warning=f"A speech of {speaker} had a line under the name of {line[1]}, twice. {outcome}.",
        )
    if not text:
        raise ModelRetry("it was empty")
    return text


def without_label(text: str, speaker: str) -> str:
    label = re.match(_label([speaker]), text, re.IGNORECASE)
    return text[label.end() :].lstrip() if label else text


def own_question(text: str, state: PanelState, speaker: str) -> str:
    """The guest who is asked must be the one who answers."""
    text = own_speech(text, state.director_name, [name for name in state.names if name != speaker])
    if set(terms(text)) <= set(terms(" ".join(state.names))):
        raise ModelRetry("it held no question")
    if other := put_to_another(text, speaker, state.names):
        raise ModelRetry(f"it was put to {other}. Ask {speaker}")
    return text


def put_to_another(question: str, speaker: str, names: Sequence[str]) -> str | None:
    """The guest whose name opens a question that never turns to the speaker."""
    opening = re.match(f"({either(names)}){HONORIFIC}[,，、]", question, re.IGNORECASE)
    return opening[1] if opening and speaker not in addressed_in(question, names) else None


def addressed_in(text: str, names: Sequence[str]) -> list[str]:
    """Who is spoken to, as in "Bo, why?" and "Why, Bo?", and not only spoken of."""
    name = f"({either(names)}){HONORIFIC}"
    pattern = rf"(?:^|[.!?,] |[。！？、，]|\b(?:and|so) ){name}(?=[,:，、：])|, {name}(?=[?.!])|@{name}"
    found = re.findall(pattern, text, re.IGNORECASE | re.MULTILINE)
    return [who for groups in dict.fromkeys(found) for who in named("".join(groups), names)]


def drafts(speaker: str, step: Step, before: str = "") -> OnText:
    """Shows a speech while it comes, except for what may yet turn out to be a label."""

    def show(text: str) -> None:
        if len(text) > len(speaker) + 12:
            text = f"{before} {without_label(text, speaker)}".strip()
            step.emit({"event": "draft", "speaker": speaker, "task": None, "text": text})

    return show


def take_turn(state: PanelState, step: Step, speaker: str, text: str, **more: object) -> Turn:
    kind = "guest" if speaker in state.names else "director"
    turn = Turn(
        turn=state.next_turn, speaker=speaker, kind=kind, text=text, sources=[], next_speaker=None, why=None
    )
    turn.update(more)  # pyright: ignore[reportCallIssue, reportArgumentType]
    step.emit({"event": "turn", "turn": turn})
    step.publish(text, speaker, speaker=speaker, turn=turn["turn"], kind=turn["kind"])
    return turn


def either(names: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def _label(names: Sequence[str]) -> str:
    name = rf"[*_]{{0,2}}({either(names)})[*_]{{0,2}}"
    return rf"(?:{NUMBER} )?{name}(?: \([^()\n]{{1,80}}\))?[*_]{{0,2}}[:：](?:\*\*|__)?"
