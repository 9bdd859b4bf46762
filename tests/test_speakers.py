"""Who speaks, and that the guest who is asked is the one who answers."""

from itertools import pairwise

import pytest

from running import (
    assert_well_formed,
    discuss,
    speakers,
)
from scripted import Script, review


@pytest.mark.parametrize(
    ("reply", "speaker"),
    [
        (" Analyst\n", "Analyst"),
        ("analyst.", "Analyst"),
        ("**Analyst**", "Analyst"),
        ("['Analyst']", "Analyst"),
        ('Sure, after Lead:\n```json\n{"speaker": "Analyst", "why": "Lead is done"}\n```', "Analyst"),
        ("Lead engineer", "Lead engineer"),
        ("<think>Lead spoke. Lead again?</think>Analyst", "Analyst"),
    ],
)
def test_a_readable_choice_takes_one_call(reply, speaker):
    script = Script(choose_speaker=reply)
    result = discuss(script, max_turns=1)
    assert (speakers(result), len(script.of("choose_speaker")), result["warnings"]) == ([speaker], 1, [])


@pytest.mark.parametrize(
    "reply", ["Either Lead or Analyst", "Plumber", "<7>", '{"speaker": null}', "<think>Analyst"]
)
def test_an_unreadable_choice_is_tried_twice_and_then_falls_to_who_waited_longest(reply):
    script = Script(choose_speaker=reply)
    result = discuss(script, max_turns=1)
    first, second = script.of("choose_speaker")
    assert "could not be used" in second.text and "could not be used" not in first.text
    assert speakers(result) == ["Lead"]
    assert "waited longest" in result["warnings"][0]


@pytest.mark.parametrize("favourites", [["Analyst"], ["Analyst", "Lead"]])
def test_favourites_neither_speak_twice_running_nor_starve_the_others(favourites):
    order = speakers(discuss(Script(choose_speaker=favourites * 40), min_turns=24, max_turns=24))
    assert len(set(order[:3])) == 3
    assert all(one != other for one, other in pairwise(order))
    assert all(len(set(order[at : at + 6])) == 3 for at in range(len(order) - 6))


def test_no_choice_is_asked_for_where_one_guest_is_eligible():
    script = Script()
    assert speakers(discuss(script, guests=["Solo"], max_turns=2)) == ["Solo", "Solo"]
    assert not script.of("choose_speaker")


def test_round_robin_and_a_selector_ask_no_model():
    script = Script()
    assert speakers(discuss(script, selection="round-robin")) == ["Lead", "Lead engineer", "Analyst", "Lead"]
    seen = []

    def pick(transcript, guests):
        seen.append(guests[0].keys())
        transcript.clear()
        return guests[-1]["name"]

    result = discuss(script, {"selector": pick}, max_turns=2)
    assert_well_formed(result)
    assert speakers(result) == ["Analyst", "Analyst"]
    assert seen[0] == {"name", "role", "affiliation", "description"}
    assert not script.of("choose_speaker")


def test_a_selector_that_names_no_guest_is_warned_of():
    result = discuss(Script(), {"selector": lambda transcript, guests: "Plumber"}, max_turns=1)
    assert speakers(result) == ["Lead"] and "Plumber" in result["warnings"][0]


@pytest.mark.parametrize(
    ("bid", "wins", "calls"), [("7/10", True, 3), ("eight", True, 3), ("999", False, 4), ("-1", False, 4)]
)
def test_bids_are_read_where_they_are_clear(bid, wins, calls):
    script = Script(bid=lambda call: bid if call.speaker == "Analyst" else "5")
    result = discuss(script, selection="bid", max_turns=1)
    assert (speakers(result) == ["Analyst"], len(script.of("bid")), not result["warnings"]) == (
        wins,
        calls,
        wins,
    )


def test_a_seeded_draw_breaks_a_tie():
    def first(seed):
        return speakers(discuss(Script(), selection="bid", max_turns=1, seed=seed))[0]

    winners = [first(seed) for seed in range(8)]
    assert winners == [first(seed) for seed in range(8)] and len(set(winners)) > 1


def test_a_question_that_names_nobody_gets_the_guests_name():
    script = Script(respond=review("Fine."), choose_speaker="Analyst", prompt_speaker="Who pays?")
    assert discuss(script, max_turns=1)["transcript"][1]["text"] == "Fine. Analyst — Who pays?"


@pytest.mark.parametrize(
    "wrong", ["Lead, what is the rent?", "Lead, what would Analyst say?", "...?", "Analyst?"]
)
def test_a_question_to_another_guest_or_with_no_words_is_asked_for_again(wrong):
    script = Script(choose_speaker="Analyst", prompt_speaker=[wrong, "Analyst, who pays?"])
    result = discuss(script, max_turns=1)
    assert result["transcript"][1]["text"].endswith(". Analyst, who pays?") and not result["warnings"]


def test_a_director_who_keeps_asking_another_guest_gives_way_to_the_point_itself():
    result = discuss(Script(choose_speaker="Analyst", prompt_speaker="Lead, what is the rent?"), max_turns=1)
    assert result["transcript"][1]["text"].endswith(". Analyst — Who pays?")
    assert speakers(result) == ["Analyst"] and "put to Lead" in result["warnings"][0]


def test_with_director_calls_at_one_a_turn_takes_one_call():
    script = Script()
    result = discuss(script, director_calls=1, max_turns=2)
    assert_well_formed(result)
    assert speakers(result) == ["Analyst", "Lead engineer"]
    assert len(script.of("direct")) == 2 and not result["warnings"]
    assert not {"respond", "choose_speaker", "prompt_speaker"} & {call.kind for call in script.calls}


def test_a_question_that_was_written_for_a_guest_who_may_not_speak_is_written_anew():
    direct = {"comment": "Noted.", "speaker": "Lead", "why": "x", "question": "Lead, what now?"}
    result = discuss(Script(direct=direct, prompt_speaker="Who pays?"), director_calls=1, max_turns=2)
    assert [turn["text"] for turn in result["transcript"][1:4:2]] == [
        "Noted. Lead, what now?",
        "Noted. Lead engineer — Who pays?",
    ]


@pytest.mark.parametrize("question", ["", "...?"])
def test_a_question_that_stands_in_the_comment_is_asked(question):
    script = Script(
        direct={"comment": "Who pays?", "speaker": "Analyst", "why": "money", "question": question}
    )
    result = discuss(script, director_calls=1, max_turns=1)
    assert (result["transcript"][1]["text"], result["warnings"]) == ("Analyst — Who pays?", [])
