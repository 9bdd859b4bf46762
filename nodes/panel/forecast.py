"""The calls that a panel has before it."""

import math
from dataclasses import replace

from ...services.retrieval import LONGEST
from ...services.text import size
from ...state.panel import Guest, PanelState
from ..common.budget import Call, Forecast
from ..common.step import Step
from .requests import PERSONA_WORDS, Requests

PASSAGES = 3  # for each speech or vote
LABELS = 40  # bytes: the numbers and names of an exchange's two turns


def forecast(
    state: PanelState, step: Step, *, sharpen: bool = False, open_seats: int = 0, documents: float = 0
) -> Forecast:
    setup = state.setup
    unknown = Guest(name="A guest's job", role="", affiliation="", description="-", notes=[], human=False)
    guests = setup["guests"] + [unknown] * open_seats
    ask = Requests(replace(state, setup={**setup, "guests": guests}), step)
    words, reads = ask.language.bytes, bool(documents or state.passages)
    passages = PASSAGES * (LONGEST + 30) * reads

    casting = [Call(ask.sharpen(), words(20))] * sharpen + [Call(ask.propose(), words(100))] * bool(
        open_seats
    )
    blank = (
        []
        if state.transcript
        else [p for p in (setup["director"], *guests) if not (p["description"] or p["human"])]
    )
    casting += [Call(ask.persona(person), words(25)) for person in blank]
    personas = len(blank) + open_seats
    votes = [
        Call(ask.vote(guest), words(20 * len(setup["options"]) + 30), passages)
        for guest in guests
        if setup["options"] and not guest["human"]
    ]
    casting += [] if "before" in state.minutes else votes
    closing = [Call(ask.close(), words(ask.words * 0.9)), *votes]
    if ask.small:
        closing += [Call(ask.brief_piece(piece), words(20)) for piece in ("agree", "open")]
    else:
        closing.append(Call(ask.brief(), words(190)))
    one = exchange(ask, passages)
    stock_questions = ask.small * max(0, len(guests) - len(state.speeches))

    def run(turns: float, persona_words: int, exchange_words: float) -> list[Call]:
        start = words(persona_words * personas) + (0 if state.transcript else words(25))
        growth = words(exchange_words) + LABELS
        calls = [
            replace(
                call,
                grown=call.grown + start + growth * (turn + 0.2),
                times=call.times * min(1, turns - turn),
            )
            for turn in range(math.ceil(turns))
            for call in one
            if turn >= stock_questions or call.request.name != "prompt_speaker"
        ]
        folds = int(growth * turns / (step.model.window * 0.3))
        calls += [Call(ask.summarize(0), words(200), step.model.window * 0.5, folds)] * bool(folds)
        return [*casting, *calls, *(replace(c, grown=c.grown + start + growth * turns) for c in closing)]

    most = max(1, setup["max_turns"] - state.guest_turns)
    least = min(most, max(1, setup["min_turns"] - state.guest_turns))
    usual = least + sum((1 - setup["stop_probability"]) ** extra for extra in range(1, most - least + 1))
    longest = run(most, PERSONA_WORDS * 2, ask.words * 2.6)
    shortest = run(1, 25, ask.words * 2)
    # What is kept back pays for closing on a shortened transcript, however long the whole one is.
    slim = Requests(replace(ask.state, transcript=state.transcript[-2:], minutes={}), step)
    unneeded = ask.shared.size - slim.shared.size
    return Forecast(
        usual=run(
            usual, 15 if ask.small else 25, min(ask.words * 1.5, 62 if ask.small else 32 + ask.words * 0.9)
        ),
        longest=[*longest, replace(longest[-1], request=replace(longest[-1].request, max_tokens=1500))],
        shortest=shortest[: -len(closing)],
        closing=[replace(call, grown=call.grown - unneeded) for call in shortest[-len(closing) :]],
        embedded=(documents + (most + 2) * 3 * LONGEST) * reads,
        documents=documents,
    )


def exchange(ask: Requests, passages: float = 0) -> list[Call]:
    """The director's turn and a guest's answer."""
    setup, words, names = ask.setup, ask.language.bytes, ask.state.names
    guest = max(setup["guests"], key=lambda guest: sum(map(size, guest["notes"])))
    has_choice = len(names) > 2 or len(ask.state.speeches) < len(names) - 1
    calls = [Call(ask.speak(guest), words(ask.words * 0.9), passages)]
    if setup["selection"] == "bid" and has_choice:
        calls.append(Call(ask.bid(guest), 30, times=len(names) - 1))
    if setup["director_calls"] == 1:
        return [Call(ask.direct(names, unshared=False), words(ask.words + 15)), *calls]
    if setup["selection"] == "director" and has_choice:
        calls.append(Call(ask.choose_speaker(names), words(22), times=0.8 if len(names) > 2 else 0.2))
    asking = Call(ask.prompt_speaker(guest["name"], unshared=False), words(ask.words * 0.45))
    return [Call(ask.respond(), words(ask.words * 0.45)), asking, *calls]
