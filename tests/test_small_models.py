"""The simpler work that a small model gets in a panel, and the repairs that code makes to its replies."""

import os
import re

import pytest
from convener.services.llm import Chat

from running import (
    assert_well_formed,
    discuss,
    speeches,
)
from scripted import Call, Script, cut

pytestmark = pytest.mark.usefixtures("small")

VIEWS = {
    "Ana": "Fares slow every stop, and drivers need safety.",
    "Ben": "Taxes would rise, though drivers need safety.",
}
PAIR = {"topic": "Free buses?", "guests": [*VIEWS], "selection": "round-robin", "max_turns": 2}


def talk(given, **replies):
    script = Script(**replies)
    return discuss(script, **PAIR | given), script


def told_note(call):
    return call.find(r"(?s)know this:\n- (.*?)\n\n")


def test_it_is_spared_the_calls_that_it_would_waste():
    result, script = talk({"guests": ["Ana", "Ben", "Cy"], "selection": "director", "max_turns": 4})
    assert_well_formed(result)
    assert not {"sharpen", "respond", "choose_speaker", "close"} & {call.kind for call in script.calls}
    assert (len(script.of("prompt_speaker")), result["warnings"]) == (1, [])


def test_a_capable_model_keeps_its_work_beside_a_small_one(monkeypatch):
    del os.environ["CONVENER_SMALL"]
    capable, weak = Script(speak="Yes. Yes."), Script(speak="No. No.")
    models = {"Ben": weak.model}
    monkeypatch.setattr(
        Chat, "small", property(lambda chat: any(value is models["Ben"] for value in vars(chat).values()))
    )
    assert speeches(discuss(capable, {"models": models}, **PAIR)) == ["Yes. Yes.", "No."]


def own_view(call):
    return VIEWS[call.speaker]


@pytest.mark.parametrize("seats", [["Ana", "Ben"], ["Ben", "Ana"]])
def test_a_position_that_is_chosen_in_every_order_is_the_answer(seats):
    result, script = talk(
        {"guests": seats}, open=own_view, weigh={"required": "Speed.", "option": VIEWS["Ana"]}
    )
    assert result["answer"].startswith(VIEWS["Ana"]) and len(script.of("weigh")) == 2
    assert all(f"- {name}: “{view}”" in result["answer"] for name, view in VIEWS.items())
    assert not [call for call in script.of("weigh") if "Ben" in call.text]


def test_a_position_that_is_chosen_for_its_place_is_no_recommendation():
    result, _ = talk({}, open=own_view)
    assert result["answer"].startswith("No recommendation") and VIEWS["Ben"] in result["answer"]


def test_an_option_that_is_chosen_for_its_place_is_no_recommendation():
    result, script = talk({"guests": ["Ana", "Ben", "Cy"], "options": ["Yes", "No"]})
    assert result["answer"].startswith("No recommendation") and not script.of("brief")


def test_a_guest_opens_without_the_others_facts():
    guests = [{"name": name, "description": view} for name, view in VIEWS.items()]
    _, script = talk({"guests": guests})
    assert [sum(view in call.text for view in VIEWS.values()) for call in script.of("open")] == [1, 1]


def test_a_guests_first_question_is_written_by_code_and_a_later_one_is_tidied():
    given = {"guests": ["Ana"], "min_turns": 2}
    result, _ = talk(
        given, frame={"points": ["Is it fair?"]}, prompt_speaker='[4] Host: "Well. Who pays? And when?"'
    )
    assert [turn["text"] for turn in result["transcript"][1:4:2]] == ["Ana — Is it fair?", "Ana — Who pays?"]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Ana: Rents matter most.\nBen: I agree.", "Rents matter most."),
        ("[3] **Ana:** Rents matter most. Host: Thanks.", "Rents matter most."),
        ('Ana (smiling): "Rents matter most."', "Rents matter most."),
        ("Host: Your view?\nAna: Rents matter most.", "Rents matter most."),
        ("Note: rents matter most.", "Note: rents matter most."),
        ('I heard "Ben: we must go" and I doubt it.', 'I heard "Ben: we must go" and I doubt it.'),
        ("*leans in* Rents matter. Rents matter. Rents matter.", "*leans in* Rents matter. Rents matter."),
        (cut("Rents matter, says Dr. Wu. And then th"), "Rents matter, says Dr. Wu."),
        (cut("임대료가 가장 중요합니다. 그리고 우리"), "임대료가 가장 중요합니다."),
        (cut("家賃が一番大事です。そして私"), "家賃が一番大事です。"),
    ],
)
def test_a_speech_is_the_speakers_own_whole_sentences(reply, text):
    assert speeches(talk({"max_turns": 1}, speak=reply)[0]) == [text]


@pytest.mark.parametrize(
    "reply", ["Ben: I agree.", "As Ben, I agree.", "I'm sorry, but I can't help with that."]
)
def test_a_speech_as_another_or_a_refusal_is_asked_for_again(reply):
    result, _ = talk({"max_turns": 1}, speak=[reply, "I can't help but doubt it."])
    assert speeches(result) == ["I can't help but doubt it."]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("One two three. Four five six.", "One two three."),
        ("One two three four five six.", "One two three four five…"),
        ("家賃が大事です。通勤も大事だと思います。", "家賃が大事です。"),
    ],
)
def test_the_word_limit_holds_also_without_spaces(reply, text):
    assert speeches(talk({"max_turns": 1, "word_limit": 5}, speak=reply)[0]) == [text]


@pytest.mark.parametrize(("reply", "shown"), [("Rents matter most of all.", 1), (cut("It is so. " * 40), 0)])
def test_repeats_are_not_shown_and_close_the_panel(reply, shown):
    result, script = talk({"min_turns": 20, "max_turns": 20}, speak=reply)
    assert result["stop_reason"] == "stalled"
    assert [bool(text) for text in speeches(result)] == [True] * shown + [False] * 3
    assert len(script.of("speak")) == shown + 6


def test_a_hosts_comment_asks_nobody_a_question():
    result, _ = talk({"purpose": "show", "max_turns": 1}, respond="Fine. Ben, do you agree?")
    assert result["transcript"][1]["text"] == "Fine. Ana — What is your view?"


def test_the_director_draws_notes_out_and_the_vote_is_on_the_facts_that_were_told():
    given = {
        "guests": [{"name": name, "notes": view} for name, view in VIEWS.items()],
        "options": ["Yes", "No"],
    }
    result, script = talk(given, speak=told_note, brief="Make them free.")
    assert result["transcript"][1]["text"] == "Ana — What do you know that the others have not heard?"
    assert speeches(result) == [*VIEWS.values()] and result["answer"].startswith("Make them free.")
    for call in script.of("vote")[2:]:
        assert all(call.text.count(view) == 1 for view in VIEWS.values())
        assert not [opening for opening in result["openings"] if opening["text"] in call.text]


def long_note(count):
    return [f"{Call('note', str(number)).words(40)}." for number in range(count)]


def told_by_ana(notes, **replies):
    given = {
        "guests": [{"name": "Ana", "notes": notes}],
        "min_turns": 0,
        "max_turns": 20,
        "stop_probability": 1,
    }
    result, _ = talk(given, **{"open": told_note, "speak": told_note} | replies)
    return [
        text for text in [*(opening["text"] for opening in result["openings"]), *speeches(result)] if text
    ]


def test_a_long_note_is_told_a_speech_at_a_time_before_chance_may_close():
    facts = long_note(20)
    said = told_by_ana(" ".join(facts))
    assert len(said) > 1 and " ".join(said) == " ".join(facts)


@pytest.mark.parametrize(
    "heading", ["{}:", "## {}", " About {}", "References gathered concerning candidate {}:"]
)
def test_each_part_of_a_long_note_keeps_the_heading_that_says_whom_it_is_about(heading):
    facts = long_note(20)
    about = dict.fromkeys(facts[:10], "Orla") | dict.fromkeys(facts[10:], "Piet")
    note = "\n".join(
        "\n- ".join([heading.format(name), *(f for f in facts if about[f] == name)])
        for name in ("Orla", "Piet")
    )
    said = told_by_ana(note)
    heard = {
        f: re.findall("Orla|Piet", text.partition(f)[0])[-1:] for text in said for f in facts if f in text
    }
    assert len(said) > 1 and heard == {fact: [name] for fact, name in about.items()}


def test_a_fact_that_does_not_come_out_does_not_hold_up_the_rest():
    facts = long_note(20)

    def stuck(call):
        return None if facts[0] in call.text else told_note(call)

    assert facts[-1] in " ".join(told_by_ana(" ".join(facts), open=stuck, speak=stuck))


def test_a_guest_tells_notes_with_no_speech_in_sight_to_copy():
    first = "The old bridge is closed to lorries."
    guests = [{"name": "Ana", "notes": first}, {"name": "Ben", "notes": "The ferry runs."}]
    result, script = talk(
        {"guests": guests}, speak=lambda call: first if first in call.text else "The ferry runs."
    )
    assert (speeches(result), len(script.of("speak")), result["warnings"]) == (
        [first, "The ferry runs."],
        2,
        [],
    )


def test_a_guest_is_not_made_to_repeat_a_fact_that_another_has_told():
    shared = "The old bridge is closed to lorries."
    guests = [{"name": "Ana", "notes": shared}, {"name": "Ben", "notes": f"{shared} The ferry runs."}]
    result, _ = talk({"guests": guests}, speak=told_note)
    assert (speeches(result), result["warnings"]) == ([shared, "The ferry runs."], [])
