"""The calls that a panel has before it."""

import math
from dataclasses import replace

from ...services.text import size
from ...state.inputs import PanelInput
from ...state.panel import PanelState, seat
from ...state.records import Point
from ..common.funding import TASK_ROUNDS, Forecast, Planned, affords, ending, with_tools
from ..common.step import GUEST, Step
from .small import calls_for

TOOL_ROUNDS = 4  # for a speech, at most
USUAL_ROUNDS = 2
RESEARCH_TASKS = 3
FINDING_WORDS = 200
SHORT_REPLY = 250  # bytes: a comment or a question
LABELS = 50  # bytes: the numbers and names of an exchange's two turns
ANSWER_WORDS = 450  # where no length is asked for


def forecast(state: PanelState, step: Step, given: PanelInput | None = None) -> Forecast:
    """`given` is the input of a run that has not begun."""
    seats = len(given.guests) + given.open_seats if given else 0
    unknown = [seat(f"A guest's job {n}", "-" * 150) for n in range(len(state.setup.guests), seats)]
    state = replace(state, setup=state.setup.but(guests=[*state.setup.guests, *unknown]))
    setup, director = state.setup, calls_for("director", state, step)
    words, start, grown = director.language.bytes, [], 0.0
    if given:
        blank = [guest for guest in setup.guests if not (guest["description"] or guest["human"])]
        start += [Planned(director.sharpen(), words(20), times=given.refine_topic)]
        start += [Planned(director.propose(), words(100), times=bool(unknown)), *votes(state, step)]
        start += [Planned(director.persona(guest), words(25)) for guest in blank]
        grown = words(25) * (len(blank) + 1)
        if setup.purpose != "show":
            *opened, frame = _openings(state, step)
            start += [*(each for planned in opened for each in _with_tools(planned, state, step)), frame]
            grown += sum(planned.writes for planned in (*opened, frame) if planned.call)
            state = replace(state, points=[Point(text="", status="open", turns=[])] * 4)
            director = calls_for("director", state, step)

    one, least = _exchange(state, step), speech(state, step)
    growth = least.writes + 2 * SHORT_REPLY * 0.7 + LABELS
    most = max(1, setup.max_turns - state.guest_turns)
    fewest = min(most, max(1, setup.min_turns - state.guest_turns))
    turns = fewest + sum((1 - setup.stop_probability) ** extra for extra in range(1, most - fewest + 1))
    # In groups of exchanges, so that a forecast of thousands of turns is quick.
    group = turns / min(math.ceil(turns), 50)
    middle = [
        replace(
            planned, grown=planned.grown + grown + growth * group * (at + 0.3), times=planned.times * group
        )
        for at in range(round(turns / group))
        for planned in one
    ]
    # Research is as much work as a few speeches with tools, and is ordered half as often as it may be.
    looking = with_tools(least, director, TASK_ROUNDS)
    middle += [replace(each, times=each.times * state.research_left * RESEARCH_TASKS / 2) for each in looking]
    closing = [Planned(director.close(), SHORT_REPLY), *votes(state, step)]
    writer, checker = calls_for("writer", state, step), calls_for("checker", state, step)
    usual, longest = grown + growth * turns, grown + growth * most
    return Forecast(
        usual=[*start, *middle, *_grown(closing, usual), *ending(writer, checker, ANSWER_WORDS, usual)],
        least=least,
        closing=_grown(closing, longest),
        ending=ending(writer, checker, ANSWER_WORDS, longest),
        answer_share=0.1,
        closing_share=0.25 if setup.options else 0.05,
        searches=0 if director.evidence.fits("director") else 2 * (turns + len(setup.guests)),
    )


def speech(state: PanelState, step: Step, name: str | None = None) -> Planned:
    """By default that of the guest with the most notes."""
    name = name or max(state.setup.guests, key=lambda guest: sum(map(size, guest["notes"])))["name"]
    calls = calls_for(GUEST + name, state, step)
    passages = 0 if calls.evidence.fits(calls.role) else calls.passage_room
    return Planned(calls.speak(), calls.language.bytes(state.setup.word_limit), passages)


def question_and_speech(state: PanelState, step: Step) -> list[Planned]:
    director, answer = calls_for("director", state, step), speech(state, step)
    question = director.prompt_speaker(state.names[0]) if state.setup.director_calls == 3 else None
    return [Planned(question, SHORT_REPLY * 0.6), answer]


def votes(state: PanelState, step: Step) -> list[Planned]:
    options = state.setup.options
    voters = [
        calls_for(GUEST + guest["name"], state, step)
        for guest in state.setup.guests
        if options and not guest["human"]
    ]
    return [Planned(calls.vote(), calls.language.bytes(20 * len(options) + 35)) for calls in voters]


def openings_are_affordable(state: PanelState, step: Step) -> bool:
    """Each branch reserves on its own share, and at least one whole exchange must follow."""
    *openings, frame = _openings(state, step)
    alone = [replace(each, times=1) for each in openings]
    ahead = [*votes(state, step), *openings, frame, *_exchange(state, step)]
    return affords(ahead, step) and all(affords([each], step, 0.7 / len(state.names)) for each in alone)


def _with_tools(planned: Planned, state: PanelState, step: Step) -> list[Planned]:
    return (
        with_tools(planned, calls_for(planned.call.role, state, step), USUAL_ROUNDS) if planned.call else []
    )


def _grown(calls: list[Planned], size: float) -> list[Planned]:
    return [replace(each, grown=each.grown + size) for each in calls]


def _openings(state: PanelState, step: Step) -> list[Planned]:
    """The call that lists the points comes last."""
    guests = [
        calls_for(GUEST + guest["name"], state, step) for guest in state.setup.guests if not guest["human"]
    ]
    opened = [Planned(calls.open(), calls.language.bytes(state.setup.word_limit)) for calls in guests]
    frame = Planned(
        calls_for("director", state, step).frame(), 2 * SHORT_REPLY, sum(each.writes for each in opened)
    )
    return [*opened, frame]


def _exchange(state: PanelState, step: Step) -> list[Planned]:
    setup, names, director = state.setup, state.names, calls_for("director", state, step)
    question, _ = question_and_speech(state, step)
    seats = [speech(state, step, guest["name"]) for guest in setup.guests if not guest["human"]]
    speeches = [
        replace(each, times=each.times / len(names))
        for planned in seats
        for each in _with_tools(planned, state, step)
    ]
    has_choice = 0.8 if len(names) > 2 else 0.1
    if setup.selection == "bid":
        speeches.insert(
            0,
            Planned(calls_for(GUEST + names[0], state, step).bid(), 20, times=has_choice * (len(names) - 1)),
        )
    if setup.director_calls == 1:
        return [Planned(director.direct(names), 2 * SHORT_REPLY), *speeches]
    choice = Planned(director.choose_speaker(names), 100, times=has_choice * (setup.selection == "director"))
    return [Planned(director.respond(), 1.2 * SHORT_REPLY), choice, question, *speeches]
