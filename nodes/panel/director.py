"""The director's turn: a comment, a choice of speaker, and a question."""

import contextlib
from dataclasses import replace

from ...services.llm import Reply, Unreadable, as_text, choice
from ...services.text import count_words, sentences, terms, within_words
from ...state.errors import NoReply
from ...state.panel import Handover, PanelState
from ...state.run import Update
from ..common import budget
from ..common.step import Step
from .notes import holding_back
from .requests import Requests
from .rules import eligible
from .speech import ASKS, Repeated, addressed, draft, new_part, own_words, spoken, statements, take_turn
from .summary import folded_minutes


def respond(state: PanelState, step: Step) -> Update:
    """Comment on what was just said, or conclude and thank everyone."""
    if state.stop_reason:
        return _close(state, step)
    update = folded_minutes(state, step)
    ask = Requests(replace(state, minutes=state.minutes | update.get("minutes", {})), step)
    try:
        if state.setup["director_calls"] == 1:
            return update | {"handover": _in_one_call(ask, step)}
        comment = step.model.ask(
            ask.respond(),
            lambda reply: _comment(reply, ask),
            lambda text: draft(statements(text), state, ask.director, step),
        )
        return update | {"handover": Handover(comment=comment)}
    except NoReply as why:
        step.warn(f"The director makes no comment in turn {len(state.transcript) + 1}, as {why}.")
        return update | {"handover": Handover()}


def prompt_speaker(state: PanelState, step: Step) -> Update:
    """Put a question to the chosen guest. With the comment, it makes the director's turn."""
    ask, handover = Requests(state, step), state.handover
    speaker, comment = handover.get("speaker", ""), handover.get("comment", "")
    question = handover.get("question")
    # A small model would put a claim of its own in an opening question, and the guest would go along with it.
    if ask.small and speaker in holding_back(state):
        question = ask.language.say("What do you know that the others have not heard?")
    elif ask.small and not state.speeches_of(speaker):
        question = ask.language.say("What is your view?")
    elif state.setup["director_calls"] == 3:
        try:
            question = step.model.ask(
                ask.prompt_speaker(speaker, speaker in holding_back(state)),
                lambda reply: _question(reply, ask, speaker),
                lambda text: draft(f"{comment} {text}", state, ask.director, step),
            )
        except NoReply as why:
            step.warn(f"The director asks a stock question in turn {len(state.transcript) + 1}, as {why}.")
    question = addressed(question or ask.language.say("What is your view?"), speaker, state)
    if count_words(comment) + count_words(question) > ask.words:  # the question matters more
        room = ask.words - count_words(question)
        comment = within_words(comment, room) if room >= count_words((sentences(comment) or ["-"])[0]) else ""
    text = f"{comment}{'.' * comment[-1:].isalnum()} {question}".strip()
    turn = take_turn(state, step, ask.director, text, next_speaker=speaker, why=handover.get("why"))
    return {"transcript": [turn], "handover": Handover()}


def _close(state: PanelState, step: Step) -> Update:
    step.account.budget.limit = budget.allowance(state.setup, state.used, keeping=state.setup["last_call"])
    ask = Requests(state, step)
    try:
        text = step.model.ask(
            ask.close(),
            lambda reply: _farewell(reply, ask),
            lambda text: draft(text, state, ask.director, step),
        )
    except NoReply as why:
        step.warn(f"The director closes with stock words, as {why}.")
        text = ask.language.say("Thank you all. That closes our discussion.")
    return {"transcript": [take_turn(state, step, ask.director, text)]}


def _farewell(reply: Reply, ask: Requests) -> str:
    """A small model may recite the director's persona, or welcome everyone again."""
    state = ask.state
    own = [turn["text"] for turn in state.transcript if turn["kind"] == "director"]
    old = " ".join([state.setup["director"]["description"], *own])
    said = sentences(spoken(reply, state, ask.director, ask.words))
    return new_part("".join(s for s in said if s.strip() not in old).strip(), state.transcript)


def _in_one_call(ask: Requests, step: Step) -> Handover:
    state = ask.state
    picks = state.setup["selection"] == "director"

    def read(reply: Reply) -> Handover:
        fields = reply.fields() or {"comment": reply.text, "question": reply.text}
        texts = (as_text(fields.get(key)) for key in ("comment", "question"))
        comment, question = (text if terms(text) else "" for text in texts)  # not the "..." of the example
        if not (question := question or (comment if ASKS.search(comment) else "")):
            raise Unreadable("it held no question")
        handover = Handover(question=_question(Reply(question, reply.cut), ask, None))
        if statements(comment) and statements(comment) not in handover.get("question", ""):
            handover["comment"] = _comment(Reply(comment), ask)
        if picks:
            with contextlib.suppress(Unreadable):  # choose_speaker then falls back, and says so
                handover |= Handover(
                    speaker=choice(reply, "speaker", state.names), why=as_text(fields.get("why"))
                )
        return handover

    return step.model.ask(ask.direct(eligible(state) if picks else [], bool(holding_back(state))), read)


def _comment(reply: Reply, ask: Requests) -> str:
    """A comment is a courtesy. One that only repeats is left out, and not asked for again."""
    state = ask.state
    try:
        text = statements(spoken(reply, state, ask.director, ask.words, to=state.transcript[-1]["speaker"]))
        text = text.removeprefix(f"{state.transcript[-1]['speaker']}:").strip()
        return text and new_part(within_words(text, max(1, ask.words * 2 // 3)), state.transcript)
    except Repeated:
        return ""


def _question(reply: Reply, ask: Requests, speaker: str | None) -> str:
    """The first question in a reply, with the sentence that leads up to it."""
    # A small model takes a question for the audience's part, and labels it so.
    reply = replace(reply, text=own_words(reply.text, ask.state.transcript[0]["speaker"], []))
    said = sentences(spoken(reply, ask.state, ask.director, 10**6, to=speaker))
    end = next((at + 1 for at, sentence in enumerate(said) if ASKS.search(sentence)), len(said))
    limit = max(1, ask.words - count_words(speaker or "-"))
    question = "".join(said[max(0, end - 2) : end])
    if set(terms(question)) <= set(terms(" ".join(ask.state.names))):
        raise Unreadable("it held no question")
    return within_words(question if count_words(question) <= limit * 0.7 else said[end - 1], limit)
