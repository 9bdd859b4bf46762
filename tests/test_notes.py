"""Private notes, and the vote."""

import json
import os

import pytest
from convener.graphs import build_panel

from running import (
    panel_on,
    speakers,
    speeches,
)
from scripted import Script, review

NOTES = {"Ana": "The bridge is closed", "Ben": "The tunnel is flooded", "Cy": "The ferry has sunk"}
INFORMED = {"topic": "Where to?", "guests": [{"name": name, "notes": note} for name, note in NOTES.items()]}
WAYS = {"options": ["East", "West"], "max_turns": 4}
OWN_CALLS = ("open", "speak", "bid", "vote")


def holders(call):
    return [name for name, note in NOTES.items() if note in call.text]


@pytest.mark.parametrize("options", [{"selection": "bid"}, {"director_calls": 1}, {"research": 1}])
def test_no_call_holds_another_guests_notes(options):
    script = Script(
        vote=lambda call: {"reason": NOTES[call.speaker], "option": "East"},
        respond=review(research="Which road?"),
    )
    result = panel_on(script).invoke(INFORMED | WAYS | options)
    for call in script.calls:
        assert holders(call) == ([call.speaker] if call.kind in OWN_CALLS else [])
    assert "notes" not in result["guests"][0]


@pytest.mark.parametrize("is_small", "01")
def test_with_a_model_for_each_guest_each_sees_its_own_notes_alone(is_small):
    os.environ["CONVENER_SMALL"] = is_small
    director, scripts = Script(), {name: Script() for name in NOTES}
    panel = panel_on(director, models={name: script.model for name, script in scripts.items()})
    panel.invoke(INFORMED | WAYS | {"selection": "bid"})
    assert not [call for call in director.calls if holders(call) or call.kind in OWN_CALLS]
    for name, script in scripts.items():
        assert {call.speaker for call in script.calls} == {name}
        assert {holder for call in script.calls for holder in holders(call)} == {name}


@pytest.mark.parametrize(("tells_in", "turns"), [("open", 1), ("speak", 3), ("bid", 3)])
def test_chance_does_not_close_the_panel_until_each_note_is_told_or_asked_for(tells_in, turns):
    script = Script(**{tells_in: lambda call: f"{NOTES[call.speaker]}."})
    prompts = {"prompt_speaker": "Reply with the question alone. {{ unshared }}"}
    result = panel_on(script, prompts=prompts).invoke(INFORMED | {"min_turns": 0, "stop_probability": 1})
    assert (result["stop_reason"], len(set(speakers(result))), len(speeches(result))) == (
        "chance",
        turns,
        turns,
    )
    assert all(call.text.endswith(str(tells_in != "open")) for call in script.of("prompt_speaker"))


def test_the_director_first_calls_on_the_guest_whose_note_is_untold():
    script = Script(open=lambda call: None if call.speaker == "Ben" else f"{NOTES[call.speaker]}.")
    result = panel_on(script).invoke(INFORMED | {"min_turns": 0, "stop_probability": 1})
    assert speakers(result) == ["Ben"]


def test_no_schema_holds_a_quotation_mark(serve):
    server = serve(Script(vote={"reason": "Wider.", "option": '27" screen'}))
    result = build_panel().invoke({"topic": "Which?", "guests": ["Ana"], "options": ['27" screen', "Laptop"]})
    assert result["vote"]["winner"] == '27" screen'
    assert not [body for body in server.requests if '\\"' in json.dumps(body.get("response_format"))]


def test_code_counts_the_votes_and_says_who_changed():
    def vote(call):
        after = "[turn 2]" in call.text
        if call.speaker == "Cy":
            return "East is flooded.\nI choose West." if after else "Neither."
        return {"reason": "The tunnel.", "option": "West" if after and call.speaker == "Ana" else "East"}

    result = panel_on(Script(vote=vote)).invoke(INFORMED | WAYS)
    assert [ballot["option"] for ballot in result["vote"]["before"].values()] == ["East", "East", None]
    assert result["vote"]["winner"] == "West" and "Cy casts no vote before" in result["warnings"][0]
    assert "Before: East 2. After: West 2, East 1." in result["brief"]
    assert "Ana changed from East to West.\n" in result["brief"]  # her reason may quote her notes
    plain = panel_on(Script(vote=vote)).invoke(INFORMED | WAYS | {"guests": ["Ana", "Ben", "Cy"]})
    assert "Ana changed from East to West: The tunnel." in plain["brief"]


def test_a_tie_has_no_winner():
    script = Script(vote=lambda call: {"reason": "", "option": {"Ana": "East", "Ben": "West"}[call.speaker]})
    result = build_panel(model=script.model).invoke(
        {"topic": "Where?", "guests": ["Ana", "Ben"], "options": ["East", "West"]}
    )
    assert result["vote"]["winner"] is None and "No option wins" in result["brief"]
