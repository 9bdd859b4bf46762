"""The speaker nodes: a guest played by a model or by the caller's agent, and a person."""

from typing import Any

from ...services.budget import OutOfBudget
from ...services.llm import Reply, Unreadable
from ...state.errors import NoReply
from ...state.panel import PanelState
from ...state.run import Update
from ..common.citations import Citations
from ..common.passages import relevant, sources_of
from ..common.people import ask_person
from ..common.step import Step
from .forecast import PASSAGES
from .notes import to_tell
from .requests import Requests
from .speech import draft, new_part, spoken, take_turn


def guest(state: PanelState, step: Step) -> Update:
    """The guest who was asked answers."""
    if state.asked["human"]:
        return _in_person(state, step)
    name, ask = state.asked["name"], Requests(state, step)
    model = step.model_of(name)
    passages, repeats = [], 0

    def read(reply: Reply) -> str:
        return new_part(spoken(reply, state, name, ask.words), state.transcript)

    try:
        passages = relevant(state.setup, state.passages, state.transcript[-1]["text"], PASSAGES, step)
        request = ask.speak(state.asked, passages, to_tell(state, state.asked))
        text = model.ask(request, read, lambda text: draft(text, state, name, step))
    except NoReply as why:
        step.warn(f"{name} says nothing in turn {len(state.transcript) + 1}, as {why}.")
        text, repeats = "", state.minutes.get("repeats", 0) + (not isinstance(why, OutOfBudget))
    if state.passages:
        seen = [*sources_of(passages), *(source for turn in state.speeches for source in turn["sources"])]
        text = Citations("turn", range(1, len(state.transcript) + 1), seen, step, name).checked(text)
    turn = take_turn(state, step, name, text, sources=sources_of(passages) if text else [])
    return {"transcript": [turn]} | _streak(state, repeats)


def _in_person(state: PanelState, step: Step) -> Update:
    """A person answers, in as many words as they like."""

    def read(answer: Any) -> str:
        if not isinstance(answer, str):
            raise Unreadable("it is not a text")
        return answer

    name = state.asked["name"]
    text = ask_person("turn", state.transcript[-1]["text"], read, speaker=name)
    return {"transcript": [take_turn(state, step, name, text)]} | _streak(state, 0)


def _streak(state: PanelState, repeats: int) -> Update:
    return {"minutes": {"repeats": repeats}} if repeats != state.minutes.get("repeats", 0) else {}
