"""The calls that a panel has before it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ...services.bundle import GUEST
from ...services.estimate import Forecast, Planned
from ...state.inputs import PanelInput
from ...state.panel import PanelState, seat
from ...state.records import Point
from ..answer import SEARCH_BYTES, ending, with_tools
from ..common.step import Step
from ..extract.extraction import possible_extraction
from .calls import PanelCalls
from .research import RESEARCH_TASKS
from .small import calls_for

SPEECH_ROUNDS, TASK_ROUNDS = 2, 4  # of tool calls, usually
SHORT_REPLY = 250  # bytes: a comment or a question
LABELS = 50  # bytes: the numbers and names of an exchange's two turns
ANSWER_WORDS = 450  # where no length is asked for


def forecast(state: PanelState, step: Step, given: PanelInput | None = None) -> Forecast:
    """`given` is the input of a run that has not begun."""
    seats = len(given.guests) + given.open_seats if given else 0
    unknown = [seat(f"A guest's job {n}", "-" * 150) for n in range(len(state.setup.guests), seats)]
    state = replace(state, setup=state.setup.but(guests=[*state.setup.guests, *unknown]))
    setup, director = state.setup, calls_for("director", state, step)
    guests = [calls_for(GUEST + guest["name"], state, step) for guest in setup.guests if not guest["human"]]
    words, start, grown = director.language.bytes, [], 0.0
    early, size, ballot = [], len(guests), words(20 * len(setup.options) + 35)
    votes = [Planned(calls.vote(), ballot, at_once=size) for calls in guests if setup.options]
    if given:
        blank = [guest for guest in setup.guests if not (guest["description"] or guest["human"])]
        start += [Planned(director.sharpen(), words(20), times=given.refine_topic)]
        start += [Planned(director.propose(), words(100), times=bool(unknown))]
        start += [Planned(director.persona(guest), words(25), at_once=len(blank)) for guest in blank]
        start += votes if setup.purpose == "show" or not director.votes_with_opening else []
        grown = words(25) * (len(blank) + 1)
        if setup.purpose != "show":
            said = words(setup.word_limit)
            for calls in guests:
                start += with_tools(Planned(calls.open(), said, at_once=size), calls, SPEECH_ROUNDS)
            start += [Planned(director.frame(), 2 * SHORT_REPLY, said * len(guests))]
            grown += said * len(guests) + 2 * SHORT_REPLY
            state = replace(state, points=[Point(text="", status="open", turns=[])] * 4)
            director = calls_for("director", state, step)

    speech = _speech(calls_for(GUEST + state.names[0], state, step))
    growth = speech.writes + 2 * SHORT_REPLY * 0.7 + LABELS
    most = max(1, setup.max_turns - state.guest_turns)
    fewest = min(most, max(1, setup.min_turns - state.guest_turns))
    turns = fewest + sum((1 - setup.stop_probability) ** extra for extra in range(1, most - fewest + 1))
    # In groups of exchanges, so that a forecast of thousands of turns is quick.
    group, exchange = turns / min(math.ceil(turns), 50), _exchange(director, guests)
    middle = []
    for at in range(round(turns / group)):
        middle += _later(exchange, grown + growth * group * (at + 0.3), times=group)
    # Research is as much work as a few speeches with tools, and is ordered half as often as it may be.
    looking = with_tools(speech, director, TASK_ROUNDS)
    middle += _later(looking, 0, times=state.research_left * RESEARCH_TASKS / 2)
    writer, checker = calls_for("writer", state, step), calls_for("checker", state, step)

    def end(after: float) -> list[Planned]:
        return ending(writer, checker, ANSWER_WORDS, grown + growth * after)

    if given and setup.purpose != "show" and director.settles_points and not setup.min_turns_given:
        challenge = with_tools(speech, director, SPEECH_ROUNDS)
        review = Planned(director.respond(), SHORT_REPLY)
        early = [*start, *_later([*challenge, review, *votes], grown), *end(1)]
    closing = _later([Planned(director.close(), SHORT_REPLY), *votes], grown + growth * turns)
    spare = possible_extraction(director.evidence) if state.research_left else []
    return Forecast(
        spare=_later(spare, 0, times=2),  # research gets only a share
        work=[*start, *middle, *closing],
        ending=end(turns),
        least=speech,
        embedded=0 if director.evidence.fits("guests") else 2 * (turns + len(guests)) * SEARCH_BYTES,
        early=early,
    )


def _later(calls: Sequence[Planned], grown: float, times: float = 1) -> list[Planned]:
    """The same calls, with prompts that have gained more bytes, and made several times as often."""
    return [replace(each, grown=each.grown + grown, times=each.times * times) for each in calls]


def _speech(calls: PanelCalls) -> Planned:
    passages = 0 if calls.evidence.fits(calls.role) else calls.passage_room
    return Planned(calls.speak(), calls.language.bytes(calls.setup.word_limit), passages)


def _exchange(director: PanelCalls, guests: list[PanelCalls]) -> list[Planned]:
    setup, names = director.setup, director.state.names
    has_choice = 0.8 if len(names) > 2 else 0.1
    bidders = guests if setup.selection == "bid" else []
    bids = [Planned(calls.bid(), 20, times=has_choice * (1 - 1 / len(names))) for calls in bidders]
    speeches = [
        replace(each, times=each.times / len(names))
        for calls in guests
        for each in with_tools(_speech(calls), calls, SPEECH_ROUNDS)
    ]
    if setup.director_calls == 1:
        return [Planned(director.direct(names), 2 * SHORT_REPLY), *bids, *speeches]
    return [
        Planned(director.respond(), 1.2 * SHORT_REPLY),
        Planned(director.choose_speaker(names), 100, times=has_choice * (setup.selection == "director")),
        *bids,
        Planned(director.prompt_speaker(names[0]), 0.6 * SHORT_REPLY),
        *speeches,
    ]
