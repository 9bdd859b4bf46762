"""The guests' words: an opening from each, and an answer from the one who is asked."""

from collections.abc import Callable, Sequence
from typing import Any

from ...services.bundle import GUEST
from ...services.llm import Call, ModelRetry
from ...services.retrieval import Excerpt
from ...services.text import repeats
from ...state.errors import NoReply
from ...state.panel import PanelState, PanelUpdate
from ...state.records import Opening, Source, ToolCall
from ..common.citations import cited_sources
from ..common.evidence import distinct
from ..common.node import node
from ..common.people import ask_person
from ..common.step import Step
from .calls import PanelCalls
from .small import calls_for
from .speech import LOOK_BACK, drafts, take_turn
from .voting import ballot_in, ballot_of

TOOL_ROUNDS = 4  # for a speech, at most


@node
def open_(state: PanelState, step: Step, *, name: str) -> PanelUpdate:
    """One guest answers alone. Models conform once they have read each other, so all open at once."""
    calls, used = calls_for(GUEST + name, state, step), []
    update, text = PanelUpdate(), ""
    try:
        text, _ = _speak(calls, calls.open, state.setup.topic, used)
        opening = Opening(guest=name, text=text, **({"tool_calls": used} if used else {}))
        update["openings"] = [opening]
        step.emit({"event": "opening", "opening": opening})
    except NoReply as why:
        step.warn(f"{name} gives no opening, as {why}.")
    if state.setup.options and name not in state.minutes.get("before", {}):
        update["first_votes"] = {name: ballot_in(text, state.setup.options) or ballot_of(calls, "before")}
    return update


@node
def guest(state: PanelState, step: Step) -> PanelUpdate:
    """The guest who was asked answers."""
    step.count("max_turns")
    name, question = state.asked["name"], state.transcript[-1]["text"]
    text, sources, used, wants_the_answer = "", [], [], False
    if state.asked["human"]:
        typed, is_new = ask_person("turn", question, _typed, speaker=name), True
        text, wants_the_answer = typed or "", typed is None
    else:
        calls = calls_for(GUEST + name, state, step)
        try:
            text, sources = _speak(calls, calls.speak, question, used)
            is_new = not repeats(text, (turn["text"] for turn in state.transcript[-LOOK_BACK:]))
        except NoReply as why:
            step.warn(f"{name} says nothing in turn {state.next_turn}, as {why}.")
            is_new = False
    turn = take_turn(state, step, name, text, sources=sources, **({"tool_calls": used} if used else {}))
    update, streak = PanelUpdate(transcript=[turn]), state.minutes.get("repeats", 0)
    if streak or not is_new:
        update["minutes"] = {"repeats": 0 if is_new else streak + 1}
    return update | {"stop_reason": "user"} if wants_the_answer else update


def _speak(
    calls: PanelCalls, make: Callable[[Sequence[Excerpt]], Call], question: str, used: list[ToolCall]
) -> tuple[str, list[Source]]:
    step, name = calls.step, calls.guest["name"]
    passages = calls.passages(question)
    tools = [] if name in step.services.agents else calls.tools  # an agent has its own
    text = step.call_with_tools(make(passages), tools, TOOL_ROUNDS, used, drafts(name, step))
    cited = cited_sources(text, calls.evidence, calls.record, step, name) if calls.evidence.exists else []
    return text, distinct([*cited, *(passage.source for passage in passages)])


def _typed(answer: Any) -> str | None:
    """A person answers in as many words as they like, passes, or with None asks for the answer now."""
    if answer in ({"stop": True}, "/stop"):
        return None
    if answer in ({"pass": True}, "/pass"):
        return ""
    if not isinstance(answer, str):
        raise ModelRetry("it is not a text")
    return answer
