"""The panel's first step: take the input in, and put the cast and the question together."""

import secrets
import typing
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...services.language import Language
from ...services.llm import Reply, Unreadable, as_list, as_text, bullets, fields_of
from ...services.text import clip, one_line, sentences, whole_sentences, within_words
from ...state import limits
from ...state.channels import replace as anew
from ...state.errors import InputError, NoReply
from ...state.fields import folded
from ...state.inputs import PanelInput, Person
from ...state.panel import Guest, PanelSetup, PanelState
from ...state.records import Turn, Usage, persona
from ...state.run import Update
from ...state.usage import usage
from ..common import budget
from ..common.intake import Arrival, identity, lower_to_caps, receive
from ..common.passages import embed_documents, embedded_size
from ..common.step import Step
from .forecast import forecast
from .requests import PERSONA_WORDS, Requests
from .speech import ASKS, announce, own_words, take_turn

STAND_INS = {
    "Advocate": "Makes the strongest case for it.",
    "Sceptic": "Looks for what could go wrong.",
    "Pragmatist": "Asks what can be done now, and at what cost.",
}


def cast(state: PanelState, step: Step, *, defaults: Mapping[str, Any], fixed: bool) -> Update:
    """Write whatever the user left open, and have the audience put the question."""
    arrival = receive(state, state.setup, step, PanelInput, "topic", defaults)
    if not arrival.afresh:
        return _go_on(state, arrival, step)
    given = arrival.input
    if fixed and (given.open_seats or {g.name for g in given.guests} != {g.name for g in defaults["guests"]}):
        names = ", ".join(guest.name for guest in defaults["guests"])
        raise InputError(f'This panel has a fixed cast ({names}). Leave "guests" out, or name the same ones.')
    state = PanelState(setup=_setup(arrival, step))
    setup = state.setup
    budget.fund(setup, _forecast(state, given, step), usage(), step)
    step.account.budget.limit = budget.allowance(setup, usage())

    passages = embed_documents(given.documents, step)
    ask = Requests(state, step)

    def sharpen() -> None:
        setup["question"] = _sharpened(ask, step)

    def describe(person: Guest) -> None:
        person["description"] = _description(person, ask, step)

    if given.open_seats:
        setup["guests"] += _proposed(ask, step)[: given.open_seats]
    blank = [p for p in (setup["director"], *setup["guests"]) if not (p["description"] or p["human"])]
    step.account.each(lambda job: describe(job) if job else sharpen(), [None] * given.refine_topic + blank)

    guests = [persona(guest) for guest in setup["guests"]]
    step.emit(
        {
            "event": "cast",
            "question": setup["question"],
            "director": persona(setup["director"]),
            "guests": guests,
        }
    )
    return {
        "setup": anew(setup),
        "transcript": anew([_from_the_audience(state, setup["question"], step)]),
        "passages": anew(passages),
        "minutes": anew({}),
        "stop_reason": None,
    }


def estimate(given: PanelInput, step: Step) -> dict[str, Usage]:
    state = PanelState(setup=_setup(Arrival(given, True, "", None, {}), step))
    return budget.estimate(state.setup, _forecast(state, given, step), step)


def continued(state: PanelState, caps: Mapping[str, Any], follow_up: str, step: Step) -> PanelSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = typing.cast(PanelSetup, {**state.setup, **caps})
    lower_to_caps(setup, caps, step)
    if follow_up:
        setup["base"] = len(state.speeches)
    elif state.stop_reason and state.guest_turns >= setup["max_turns"]:
        raise InputError(f"The panel has had {state.guest_turns} guest turns. Give a max_turns above that.")
    budget.fund(setup, forecast(replace(state, setup=setup), step), state.used, step)
    return setup


def _forecast(state: PanelState, given: PanelInput, step: Step) -> budget.Forecast:
    return forecast(
        state,
        step,
        sharpen=given.refine_topic,
        open_seats=given.open_seats,
        documents=embedded_size(given.documents),
    )


def _setup(arrival: Arrival[PanelInput], step: Step) -> PanelSetup:
    given = arrival.input
    setup = given.model_dump(exclude={"documents", "messages", "refine_topic", "propose_guests"}) | identity(
        step
    )
    setup["min_turns"], setup["max_turns"] = given.turn_range()
    setup["director"] = (given.director or Person(name="Director")).model_dump()
    setup["seed"] = secrets.randbelow(2**31) if given.seed is None else given.seed
    setup |= {"question": given.topic, "base": 0, "heard": arrival.heard}
    lower_to_caps(setup, arrival.caps, step)
    return typing.cast(PanelSetup, setup)


def _go_on(state: PanelState, arrival: Arrival[PanelInput], step: Step) -> Update:
    state = replace(state, setup={**state.setup, "heard": arrival.heard})
    if state.transcript[-1]["next_speaker"] and state.asked["human"] and arrival.follow_up:
        # In a chat, the person who was asked answers with a message.
        return {
            "setup": state.setup,
            "transcript": [take_turn(state, step, state.asked["name"], arrival.follow_up)],
        }
    setup = continued(state, arrival.caps, arrival.follow_up, step)
    step.account.budget.limit = budget.allowance(setup, state.used)
    text = arrival.follow_up or Language.of(setup["topic"], setup["language"]).say("Please go on.")
    return {
        "setup": setup,
        "passages": embed_documents(arrival.input.documents, step),
        "transcript": [_from_the_audience(state, text, step)],
        "minutes": {"repeats": 0},
        "stop_reason": None,
    }


def _from_the_audience(state: PanelState, text: str, step: Step) -> Turn:
    name = Language.of(state.setup["topic"], state.setup["language"]).say("Audience")
    turn = Turn(
        turn=len(state.transcript) + 1,
        speaker=name,
        kind="audience",
        text=text,
        sources=[],
        next_speaker=None,
        why=None,
    )
    announce(turn, step)
    return turn


def _sharpened(ask: Requests, step: Step) -> str:
    def read(reply: Reply) -> str:
        text = own_words(reply.text, "Question", [])
        questions = [sentence for sentence in sentences(text) if ASKS.search(sentence)]
        if not text or (not questions and (reply.cut or ASKS.search(ask.setup["topic"]))):
            raise Unreadable("it held no whole question")
        return within_words(one_line(own_words(questions[0], "Question", []) if questions else text), 60)

    try:
        return step.model.ask(ask.sharpen(), read)
    except NoReply as why:
        step.warn(f"The topic stands as it was given. The model could not sharpen it, as {why}.")
        return ask.setup["topic"]


def _description(person: Guest, ask: Requests, step: Step) -> str:
    def read(reply: Reply) -> str:
        others = [name for name in ask.state.names if name != person["name"]]
        if not (text := own_words(reply.text, person["name"], others)):
            raise Unreadable(f"it was not about {person['name']}")
        return within_words(one_line(whole_sentences(text) if reply.cut else text), PERSONA_WORDS)

    try:
        return step.model.ask(ask.persona(person), read)
    except NoReply as why:
        step.warn(f"{person['name']} has no persona. The model could not write one, as {why}.")
        return ""


def _proposed(ask: Requests, step: Step) -> list[Guest]:
    taken = set(map(folded, [ask.director, *ask.state.names]))

    def read(reply: Reply) -> dict[str, str]:
        fields = reply.fields()
        entries = [
            fields_of(entry)
            for entry in as_list(fields.get("guests") or list(fields.values()) or reply.json())
        ]
        pairs = [
            (as_text(e.get("job") or e.get("name")), as_text(e.get("belief") or e.get("description")))
            for e in entries
        ]
        pairs = pairs or [line.replace("*", "").partition(":")[::2] for line in bullets(reply.text)]
        guests = {
            folded(name): (clip(name.strip(), limits.NAME), view.strip())
            for name, view in pairs
            if name.strip()
        }
        guests = {key: guest for key, guest in guests.items() if key not in taken}
        if len(guests) < 2:
            raise Unreadable("it did not list different guests")
        return dict(guests.values())

    try:
        views = step.model.ask(ask.propose(), read)
    except NoReply as why:
        step.warn(f"Stand-ins take the seats. The model proposed no guests, as {why}.")
        views = {name: view for name, view in STAND_INS.items() if folded(name) not in taken}
    return [
        Guest(
            name=name[0].upper() + name[1:],
            role="",
            affiliation="",
            description=within_words(view, PERSONA_WORDS),
            notes=[],
            human=False,
        )
        for name, view in views.items()
    ]
