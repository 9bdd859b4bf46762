"""The director's turn: a comment, and a question to the guest who was chosen."""

from dataclasses import replace
from typing import Any

from ...services.llm import Call, Reply, choice, named
from ...services.text import terms
from ...state.panel import Handover, PanelState, PanelUpdate
from ...state.records import Turn
from ..common.node import node
from ..common.step import Step
from .agenda import is_settled, mark_point_asked, reviewed, to_press
from .choose import asked_by_name, eligible
from .forms import Review
from .notes import may_close_early
from .small import calls_for
from .speech import drafts, put_to_another, take_turn
from .summary import folded

STEPS_FOR_RESEARCH = 9  # itself, the rest of the exchange, and the ending


@node
def respond(state: PanelState, step: Step) -> PanelUpdate:
    """Review what was just said and comment on it, or conclude and thank everyone."""
    if state.stop_reason:
        return _close(state, step)
    if state.handover.get("is_challenge"):
        return {}
    update = folded(state, step)
    state = replace(state, minutes=state.minutes | update.get("minutes", {})) if update else state
    calls, in_one_call = calls_for("director", state, step), state.setup.director_calls == 1
    picks = eligible(state) if state.setup.selection == "director" else []
    call = calls.direct(picks) if in_one_call else calls.respond(asked_by_name(state))
    review = _review(call, state, step, f"The director makes no comment in turn {state.next_turn}")
    if step.is_out_of_budget:
        return update | _close(replace(state, stop_reason="budget"), step)
    update |= reviewed(state, review, step)

    points, last = update.get("points", state.points), state.transcript[-1]
    may_look = state.research_left and state.remaining_steps >= STEPS_FOR_RESEARCH
    is_looking = may_look and terms(review.research)
    has_heard = last["kind"] == "guest" and last["text"]
    if has_heard and is_settled(points) and may_close_early(state) and not is_looking:
        words = "" if review.press else review.comment  # else it leads to a point
        return update | {"stop_reason": "agreed", "transcript": [_farewell(words, state, step)]}

    handover = Handover(comment=review.comment if terms(review.comment) else "")
    follows_up = last["kind"] == "audience" and state.speeches
    point = to_press(points, review.press)
    if point and (point == review.press or not follows_up):  # a follow-up goes before the points that wait
        handover["point"] = point
    if is_looking:
        handover["research"] = review.research
    if in_one_call and call:
        handover |= Handover(question=review.question, why=review.why)
        if len(named(review.speaker, state.names)) == 1:
            handover["speaker"] = choice(review.speaker, state.names)
    return update | {"handover": handover}


@node
def prompt_speaker(state: PanelState, step: Step) -> PanelUpdate:
    """Put a question to the chosen guest. With the comment, it makes the director's turn."""
    calls, handover = calls_for("director", state, step), state.handover
    speaker, comment, question = (handover.get(key, "") for key in ("speaker", "comment", "question"))
    if put_to_another(question, speaker, state.names):  # in one call, it was written before the choice
        question = None
    if question is None or (state.setup.director_calls == 3 and not handover.get("is_challenge")):
        call = calls.prompt_speaker(speaker)
        otherwise = f"The director asks a stock question in turn {state.next_turn}"
        question = step.try_call(call, otherwise, drafts(state.director_name, step, comment))
    question = question or calls.stock_question(speaker)
    if not _names(question, speaker, state):
        question = f"{speaker} — {question}"
    text = f"{comment} {question}" if "\n" not in comment + question else f"{comment}\n\n{question}"
    why = handover.get("why")
    turn = take_turn(state, step, state.director_name, text.strip(), next_speaker=speaker, why=why)
    update = mark_point_asked(state, handover.get("point"), step)
    return update | {"transcript": [turn], "handover": Handover()}


def _close(state: PanelState, step: Step) -> PanelUpdate:
    calls = calls_for("director", state, step)
    call = None if state.stop_reason in ("budget", "user") else calls.close()
    review = _review(call, state, step, "The director closes with stock words")
    return reviewed(state, review, step) | {"transcript": [_farewell(review.comment, state, step)]}


def _farewell(words: str, state: PanelState, step: Step) -> Turn:
    stock = calls_for("director", state, step).language.say("Thank you all. That closes our discussion.")
    return take_turn(state, step, state.director_name, words or stock)


def _review(call: Call[Any] | None, state: PanelState, step: Step, otherwise: str) -> Review:
    show = drafts(state.director_name, step)

    def on_text(text: str) -> None:
        show(str(Reply(text).fields().get("comment") or "") if text.startswith(("{", "`")) else text)

    reply = step.try_call(call, otherwise, on_text)
    return reply if isinstance(reply, Review) else Review(comment=reply or "")


def _names(question: str, speaker: str, state: PanelState) -> bool:
    """Also by a surname, as in "Dr. Okafor" for Ada Okafor."""
    others = set(terms(" ".join(name for name in state.names if name != speaker)))
    parts = {part for part in terms(speaker) if len(part) > 2} - others
    return speaker in named(question, state.names) or bool(parts & set(terms(question)[:3]))
