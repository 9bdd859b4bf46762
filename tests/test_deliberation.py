"""Blind openings, and the points on which the answer turns."""

import threading

import pytest
from convener.graphs import RunError, build_panel
from langgraph.checkpoint.memory import InMemorySaver

from running import (
    CAST,
    THREAD,
    TOPIC,
    discuss,
    panel_on,
    speakers,
    speeches,
)
from scripted import Script, review
from scripted_server import Refuse

POINTS = {"points": ["Who pays?", "When?", "Where to?", "For how long?"]}
AT_ONCE = {"stop_probability": 1, "max_turns": 15}


def test_the_guests_open_at_once_and_hear_each_other_only_afterwards():
    everyone = threading.Barrier(3, timeout=30)
    script = Script(open=lambda call: (everyone.wait(), f"{call.speaker} has a view.")[1])
    result = discuss(script, max_turns=1)
    assert result["openings"] == [{"guest": name, "text": f"{name} has a view."} for name in CAST["guests"]]
    for call in script.calls:
        assert call.text.count("has a view.") == (0 if call.kind in ("sharpen", "persona", "open") else 3)


def test_an_opening_stays_blind_when_it_is_made_after_a_resume(serve):
    script = Script(open=[None, None, Refuse(401)])
    serve(script)
    panel = build_panel(checkpointer=InMemorySaver())
    with pytest.raises(RunError):
        panel.invoke(TOPIC | {"max_turns": 1}, THREAD)
    result = panel.invoke(None, THREAD)
    assert [opening["guest"] for opening in result["openings"]] == CAST["guests"] and len(
        script.of("open")
    ) == 4
    assert not [opening for opening in result["openings"] if opening["text"] in script.of("open")[-1].text]


def test_a_guest_with_no_opening_is_warned_of_and_still_speaks():
    result = discuss(Script(open=lambda call: "" if call.speaker == "Lead" else None), max_turns=3)
    assert [opening["guest"] for opening in result["openings"]] == ["Lead engineer", "Analyst"]
    assert "Lead gives no opening" in result["warnings"][0] and "Lead" in speakers(result)


@pytest.mark.parametrize(
    "reply",
    [
        {"points": ["Who pays?", "When?", "When?"]},
        {"points": [{"text": "Who pays?"}, {"question": "When?"}]},
        '["Who pays?", "When?"]',
        "The points are:\n1. Who pays?\n2. When?",
    ],
)
def test_the_points_are_read_in_any_shape(reply):
    result = discuss(Script(frame=reply), max_turns=1)
    assert ([point["text"] for point in result["points"]], result["warnings"]) == (["Who pays?", "When?"], [])


def test_without_points_the_discussion_goes_on_with_a_warning():
    result = discuss(Script(frame="Hard to say."), **AT_ONCE)
    assert (result["points"], len(speeches(result))) == ([], 6) and "without a list" in result["warnings"][0]


def test_each_point_keeps_its_status_and_its_turns():
    script = Script(
        frame=POINTS,
        respond=[
            review(press=2),
            review(disputed=[2, 99], press=2),
            review(agreed=[2], disputed=[3], press=1),
        ],
        close=review("Thanks.", agreed=[1]),
    )
    result = discuss(script, max_turns=3)
    assert [(point["status"], point["turns"]) for point in result["points"]] == [
        ("agreed", [7]), ("agreed", [3, 5]), ("disputed", [5]), ("open", []),
    ]  # fmt: skip
    assert result["open_questions"] == ["Where to?", "For how long?"]


def test_a_point_that_comes_up_is_added_once_and_everyone_reads_it():
    script = Script(respond=review(new_point="Is the lease up?"))
    result = discuss(script, max_turns=3)
    assert [point["text"] for point in result["points"]] == ["Who pays?", "Is the lease up?"]
    assert all(call.text.count("Is the lease up?") == 1 for call in script.of("speak"))


def test_the_draw_waits_until_each_point_has_been_put():
    result = discuss(Script(frame=POINTS), guests=["Solo"], **AT_ONCE)
    assert (result["stop_reason"], [point["turns"] for point in result["points"]]) == (
        "chance",
        [[3], [5], [7], [9]],
    )


def test_the_users_min_turns_goes_before_the_points():
    result = discuss(Script(frame=POINTS), min_turns=1, **AT_ONCE)
    assert (result["stop_reason"], len(speeches(result))) == ("chance", 1)


def test_a_director_who_presses_one_point_for_ever_is_moved_on():
    result = discuss(Script(frame=POINTS, respond=review(press=1)), guests=["Solo"], **AT_ONCE)
    assert [point["turns"] for point in result["points"]] == [[3, 5], [7], [9], [11]]


@pytest.mark.parametrize(("verdict", "turns"), [({"agreed": [1]}, 1), ({"disputed": [1]}, 6)])
def test_only_a_dispute_is_discussed_at_length(verdict, turns):
    assert len(speeches(discuss(Script(respond=review(**verdict)), **AT_ONCE))) == turns


def test_the_events_tell_the_openings_and_the_points_as_the_result_has_them():
    events = [*panel_on(Script(respond=review(agreed=[1]))).stream(TOPIC, stream_mode=["custom", "values"])]
    result, told = events[-1][1], [event for mode, event in events if mode == "custom"]
    opened = [event["opening"] for event in told if event["event"] == "opening"]
    assert sorted(opened, key=str) == sorted(result["openings"], key=str)
    assert [event["points"] for event in told if event["event"] == "points"][-1] == result["points"]
