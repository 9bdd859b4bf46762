"""The panel's first step: take the input in, and put the cast and the question together."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...services.bundle import GUEST
from ...services.estimate import Forecast
from ...services.text import clip, one_line
from ...state import limits
from ...state.errors import InputError, suggestion
from ...state.fields import folded
from ...state.inputs import PANEL_ROLES, PanelInput
from ...state.panel import Aside, Guest, Handover, PanelSetup, PanelState, PanelUpdate, seat
from ...state.records import Turn, persona
from ..common.intake import Received, lowered, receive
from ..common.node import node
from ..common.step import Step
from .forecast import forecast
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
    received = receive(state, step, PanelInput, "topic", defaults)
    if not received.afresh:
        return _go_on(state, received, step)
    given, steps = received.input, state.remaining_steps
    if fixed and (given.open_seats or {g.name for g in given.guests} != {g.name for g in defaults["guests"]}):
        names = ", ".join(guest.name for guest in defaults["guests"])
        raise InputError(
            f'This panel has a fixed cast ({names}). Leave "guests" out, or name the same ones.', "guests"
        )
    state, ahead = new_run(received, step)
    state.setup = step.fund(state.setup, ahead, afresh=True)
    if given.open_seats:
        proposed = _proposed(state, step)[: given.open_seats]
        state.setup = state.setup.but(guests=[*state.setup.guests, *proposed])
    state.setup = setup = _described(state, step, sharpen=given.refine_topic and bool(given.topic))

    director, *guests = map(persona, (setup.director, *setup.guests))
    step.emit({"event": "cast", "question": setup.question, "director": director, "guests": guests})
    opens = setup.purpose != "show" and steps >= STEPS_FOR_OPENINGS
    if setup.purpose != "show" and not opens:
        step.warn("The guests give no openings, as the step limit leaves no room for them.")
    return {
        "restart": True,
        "setup": setup,
        "library": state.library,
        "omitted": received.omitted,
        "transcript": [_from_the_audience(state, setup.question, step)],
        "minutes": {"to_open": [guest["name"] for guest in setup.guests if opens and not guest["human"]]},
    }


def continued(state: PanelState, caps: Mapping[str, Any], follow_up: str, step: Step) -> PanelSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = lowered(state.setup.but(**caps), caps, step)
    if follow_up:
        setup = setup.but(base=len(state.speeches), follow_up=follow_up)
    elif state.stop_reason not in (None, "budget") and state.guest_turns >= setup.max_turns:
        problem = f"The panel has had {state.guest_turns} guest turns. Give a max_turns above that."
        raise InputError(problem, "max_turns")
    return step.fund(setup, forecast(replace(state, setup=setup, stop_reason=None), step))


def new_run(received: Received[PanelInput], step: Step) -> tuple[PanelState, Forecast]:
    """The state before any call, and the calls that lie ahead."""
    given = received.input
    _check_names(given, step)
    (least, most), topic = given.turn_range(), given.topic or given.implied_subject
    setup = received.new_setup(
        PanelSetup,
        step,
        topic=topic,
        question=topic,
        purpose=given.chosen_purpose,
        director=given.chosen_director.model_dump(),
        guests_given=bool(given.guests),
        min_turns=least,
        min_turns_given=given.min_turns is not None,
        max_turns=most,
        seed=secrets.randbelow(2**31) if given.seed is None else given.seed,
        word_limit=1,
        research=0,
    )
    state = PanelState(setup=setup, library=received.documents)
    # These two defaults depend on the models, and on whether the documents fit them.
    director, is_show = calls_for("director", state, step), setup.purpose == "show"
    words = min(calls_for(GUEST + name, state, step).word_limit for name in state.names or [""])
    can_look = bool(step.services.tools) or not director.evidence.fits("director")
    research = director.research * can_look if given.research is None else given.research
    state.setup = setup.but(
        word_limit=given.word_limit or (SHOW_WORDS if is_show else words), research=0 if is_show else research
    )
    return state, forecast(state, step, given)


def _check_names(given: PanelInput, step: Step) -> None:
    if given.under_review and not given.documents:
        problem = f'there is no document "{given.under_review}". Give it in "documents".'
        raise InputError.at("under_review", problem)
    names = [guest.name for guest in given.guests]
    for role in step.services.models:
        if role.startswith(GUEST) and (name := role.removeprefix(GUEST)) not in names:
            hint = suggestion(name, [*PANEL_ROLES, *names])
            raise InputError(f'A model is given for "{name}", which is no role and no guest. {hint}')


def _go_on(state: PanelState, received: Received[PanelInput], step: Step) -> PanelUpdate:
    follow_up, added = received.follow_up, received.documents
    if state.transcript[-1]["next_speaker"] and state.asked["human"] and received.input.topic:
        # In a chat, the person who was asked answers with a message.
        turn = take_turn(state, step, state.asked["name"], follow_up)
        setup = state.setup.but(last_message=received.last_message)
        return {"setup": setup, "transcript": [turn], "library": added}
    setup = continued(replace(state, library=[*state.library, *added]), received.caps, follow_up, step)
    words = follow_up or calls_for("director", state, step).language.say("Please go on.")
    update: PanelUpdate = {
        "setup": setup.but(last_message=received.last_message),
        "library": added,
        "omitted": received.omitted,
        "transcript": [_from_the_audience(state, words, step)],
        "minutes": {"repeats": 0, "researched": 0, "after": {}},
        "handover": Handover(),
        "stop_reason": None,
        "draft": None,
    }
    if follow_up and state.stop_reason and state.answer:
        text = f"The user was sent this answer:\n{state.answer}"
        update["asides"] = [Aside(after=len(state.transcript), text=text)]
    return update


def _from_the_audience(state: PanelState, text: str, step: Step) -> Turn:
    name = calls_for("director", state, step).language.say("Audience")
    return take_turn(state, step, name, text, kind="audience")


def _proposed(state: PanelState, step: Step) -> list[Guest]:
    call = calls_for("director", state, step).propose()
    found = step.try_call(call, "Stand-ins take the seats. The model proposed no guests")
    views = {guest.job: guest.outlook for guest in found.guests} if found else STAND_INS
    guests = (seat(clip(one_line(job[0].upper() + job[1:]), limits.NAME), views[job]) for job in views)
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
        otherwise = f"{person['name']} has no persona. The model wrote none"
        return step.try_call(calls.persona(person), otherwise) or ""

    def sharpened() -> str:
        question = sharpen and step.try_call(calls.sharpen(), "The topic stands as it was given")
        return question or setup.topic

    people = [setup.director, *setup.guests]
    question, *descriptions = step.account.each(
        lambda who: describe(who) if who else sharpened(), [None, *people]
    )
    director, *guests = ({**who, "description": text} for who, text in zip(people, descriptions, strict=True))
    return setup.but(question=question, director=director, guests=guests)
