"""A speech: the check that it is the speaker's own, and its way into the transcript."""

import re
from collections.abc import Sequence

from ...services.llm import ModelRetry, OnText, named
from ...services.text import terms, without_code
from ...state.panel import PanelState
from ...state.records import Turn
from ..common.step import Step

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
    if (others := addressed_in(text[:200], state.names, leading=True)) and speaker not in named(
        text, state.names
    ):
        warning = f"The director addressed {others[0]} in turn {state.next_turn}, where {speaker} answers."
        raise ModelRetry(f"it was put to {others[0]}. Ask {speaker}", keep=text, warning=warning)
    return text


def addressed_in(text: str, names: Sequence[str], *, leading: bool = False) -> list[str]:
    """Who is spoken to, as in "Bo, why?" and "Why, Bo?", and not only spoken of."""
    name = f"({_either(names)}){HONORIFIC}"
    pattern = (
        rf"\A{name}[,，、]"
        if leading
        else rf"(?:^|[.!?,] |[。！？]|@|\b(?:and|so) ){name}[,:，、：]|, {name}[?.!]|@{name}"
    )
    found = (next(filter(None, match.groups())) for match in re.finditer(pattern, text, re.IGNORECASE))
    return [who for each in found for who in named(each, names)]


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


def _either(names: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def _label(names: Sequence[str]) -> str:
    number = r"(?:\[(?:turn |opening )?\d{1,9}\] )?"
    return rf"{number}[*_]{{0,2}}({_either(names)})[*_]{{0,2}}(?: \([^()\n]{{1,80}}\))?[*_]{{0,2}}[:：](?:\*\*|__)?"
