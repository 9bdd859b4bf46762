"""The panel's first step: take the input in, and put the cast and the question together."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...services.text import clip, one_line
from ...state import limits
from ...state.errors import InputError, suggestion
from ...state.fields import folded
from ...state.inputs import PANEL_ROLES, PanelInput, Person
from ...state.panel import Aside, Guest, Handover, PanelSetup, PanelState, PanelUpdate, seat
from ...state.records import Earlier, Turn, Usage, persona
from ...state.usage import usage
from ..common import funding
from ..common.intake import Arrival, lowered, new_documents, receive
from ..common.node import node
from ..common.step import GUEST, Step
from .forecast import forecast, openings_are_affordable
from .small import calls_for
from .speech import take_turn

SHOW_WORDS = 50
STEPS_FOR_OPENINGS = 13  # the vote, the openings and the points, and then one exchange and the ending
STAND_INS = {
    "Analyst": "Checks the facts and the figures.",
    "Sceptic": "Looks for what could go wrong.",
    "Pragmatist": "Asks what can be done now, and at what cost.",
}


@node
def cast(state: PanelState, step: Step, *, defaults: Mapping[str, Any], fixed: bool) -> PanelUpdate:
    """Write whatever the user left open, and have the audience put the question."""
    arrival = receive(state, step, PanelInput, "topic", defaults)
    if not arrival.afresh:
        return _go_on(state, arrival, step)
    given, steps = arrival.input, state.remaining_steps
    if fixed and (given.open_seats or {g.name for g in given.guests} != {g.name for g in defaults["guests"]}):
        names = ", ".join(guest.name for guest in defaults["guests"])
        raise InputError(f'This panel has a fixed cast ({names}). Leave "guests" out, or name the same ones.')
    state = _start(arrival, step)
    ahead = forecast(state, step, given)
    state.setup = funding.funded(state.setup, ahead, usage(), step)
    step.account.budget.limit = funding.allowance(state)
    with funding.leaving_room_for(ahead.least, step):
        if given.open_seats:
            state.setup = state.setup.but(
                guests=[*state.setup.guests, *_proposed(state, step)[: given.open_seats]]
            )
        state.setup = _described(state, step, sharpen=given.refine_topic and bool(given.topic))
    funding.revise(state, lambda: forecast(state, step, given), step)
    setup = state.setup
    step.account.budget.limit = funding.allowance(state) - step.spent  # for the decision on openings

    guests = [persona(guest) for guest in setup.guests]
    step.emit(
        {"event": "cast", "question": setup.question, "director": persona(setup.director), "guests": guests}
    )
    opens = setup.purpose != "show" and steps >= STEPS_FOR_OPENINGS and openings_are_affordable(state, step)
    if setup.purpose != "show" and not opens:
        step.warn("The guests give no openings, as the budget or the step limit leaves no room for them.")
    return {
        "restart": True,
        "setup": setup,
        "library": state.library,
        "transcript": [_from_the_audience(state, setup.question, step)],
        "minutes": {"to_open": [guest["name"] for guest in setup.guests if opens and not guest["human"]]},
    }


def estimate(given: PanelInput, step: Step) -> dict[str, Usage]:
    state = _start(Arrival(given), step)
    return funding.estimate(state.setup, forecast(state, step, given), step)


def continued(state: PanelState, caps: Mapping[str, Any], follow_up: str, step: Step) -> PanelSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = lowered(state.setup.but(**caps), caps, step)
    if follow_up:
        setup = setup.but(base=len(state.speeches))
    elif state.stop_reason and state.guest_turns >= setup.max_turns:
        raise InputError(f"The panel has had {state.guest_turns} guest turns. Give a max_turns above that.")
    return funding.funded(
        setup, forecast(replace(state, setup=setup, stop_reason=None), step), state.used, step
    )


def _start(arrival: Arrival[PanelInput], step: Step) -> PanelState:
    given = arrival.input
    _check_names(given, step)
    least, most = given.turn_range()
    settings = arrival.settings(step) | {
        "topic": given.topic or given.implied_subject,
        "purpose": given.chosen_purpose,
        "director": (given.director or Person(name="Director")).model_dump(),
        "min_turns": least,
        "min_turns_given": given.min_turns is not None,
        "max_turns": most,
        "seed": secrets.randbelow(2**31) if given.seed is None else given.seed,
        "word_limit": 1,
        "research": 0,
    }
    setup = lowered(PanelSetup.of(settings | {"question": settings["topic"]}), arrival.caps, step)
    state = PanelState(setup=setup, library=new_documents(given.documents, [], step))
    # These two defaults depend on the models, and on whether the documents fit them.
    director, is_show = calls_for("director", state, step), setup.purpose == "show"
    words = min(calls_for(GUEST + name, state, step).word_limit for name in state.names or [""])
    can_look = bool(step.services.tools) or not director.evidence.fits("director")
    research = director.research * can_look if given.research is None else given.research
    state.setup = setup.but(
        word_limit=given.word_limit or (SHOW_WORDS if is_show else words), research=0 if is_show else research
    )
    return state


def _check_names(given: PanelInput, step: Step) -> None:
    if given.under_review and not given.documents:
        raise InputError(
            f'under_review: there is no document "{given.under_review}". Give it in "documents".'
        )
    names = [guest.name for guest in given.guests]
    for role in step.services.models:
        if role.startswith(GUEST) and (name := role.removeprefix(GUEST)) not in names:
            hint = suggestion(name, [*PANEL_ROLES, *names])
            raise InputError(f'A model is given for "{name}", which is no role and no guest. {hint}')


def _go_on(state: PanelState, arrival: Arrival[PanelInput], step: Step) -> PanelUpdate:
    if state.transcript[-1]["next_speaker"] and state.asked["human"] and arrival.follow_up:
        # In a chat, the person who was asked answers with a message.
        turn = take_turn(state, step, state.asked["name"], arrival.follow_up)
        return {"setup": state.setup.but(last_message=arrival.last_message), "transcript": [turn]}
    calls = calls_for("writer", state, step)
    added = new_documents(arrival.input.documents, state.texts, step)
    names = ", ".join(dict.fromkeys(document["name"] for document in added))
    follow_up = arrival.follow_up or (names and f"{calls.question} ({names})")
    setup = continued(replace(state, library=[*state.library, *added]), arrival.caps, follow_up, step)
    update: PanelUpdate = {
        "setup": setup.but(last_message=arrival.last_message),
        "library": added,
        "transcript": [_from_the_audience(state, follow_up or calls.language.say("Please go on."), step)],
        "minutes": {"repeats": 0, "researched": 0, "after": {}, "brief": ""},
        "handover": Handover(),
        "stop_reason": None,
        "answer": "",
        "claims": [],
    }
    if follow_up and state.stop_reason and (answer := state.answer or state.minutes.get("brief")):
        update["earlier"] = [Earlier(question=calls.question, answer=answer, vote=state.outcome)]
        update["asides"] = [
            Aside(after=len(state.transcript), text=f"The user was sent this answer:\n{answer}")
        ]
    return update


def _from_the_audience(state: PanelState, text: str, step: Step) -> Turn:
    name = calls_for("director", state, step).language.say("Audience")
    return take_turn(state, step, name, text, kind="audience")


def _proposed(state: PanelState, step: Step) -> list[Guest]:
    found = step.try_call(
        calls_for("director", state, step).propose(), "Stand-ins take the seats. The model proposed no guests"
    )
    views = {guest.job: guest.outlook for guest in found.guests} if found else STAND_INS
    guests = [
        seat(clip(one_line(job[0].upper() + job[1:]), limits.NAME), view) for job, view in views.items()
    ]
    taken = set(map(folded, [*state.names, state.director_name]))
    return [guest for guest in guests if folded(guest["name"]) not in taken]


def _described(state: PanelState, step: Step, *, sharpen: bool) -> PanelSetup:
    """With the question sharpened, and a description for each who has none, all at once."""
    setup, calls = state.setup, calls_for("director", state, step)

    def describe(person: Guest) -> str:
        if person["description"] or person["human"]:
            return person["description"]
        if person is setup.director and setup.purpose != "show":
            return calls.language.say("Chairs the discussion, and takes no side.")
        return (
            step.try_call(calls.persona(person), f"{person['name']} has no persona. The model wrote none")
            or ""
        )

    def sharpened() -> str:
        question = sharpen and step.try_call(calls.sharpen(), "The topic stands as it was given")
        return question or setup.topic

    people = [setup.director, *setup.guests]
    question, *descriptions = step.account.each(
        lambda who: describe(who) if who else sharpened(), [None, *people]
    )
    director, *guests = ({**who, "description": text} for who, text in zip(people, descriptions, strict=True))
    return setup.but(question=question, director=director, guests=guests)
