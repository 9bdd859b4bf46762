"""Follow-ups add to the record, and every prompt has its context."""

from datetime import date

import pytest
from convener.graphs import Caps, InputError
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from running import (
    THREAD,
    panel_on,
    speakers,
    speeches,
    tasks_on,
)
from scripted import Script, judged, plan

TRIO = {
    "topic": "Lend drills?",
    "guests": ["Ana", "Bo", "Cy"],
    "selection": "round-robin",
    "max_turns": 2,
    "stop_probability": 0,
}
KINDS = {
    "panel": (panel_on, TRIO, "brief"),
    "tasks": (tasks_on, {"objective": "Lend drills?", "max_tasks": 1}, "report"),
}


def say(graph, text):
    return graph.invoke({"messages": [("user", text)]}, THREAD)


def started(kind, script, **given):
    build, usual, _ = KINDS[kind]
    graph = build(script, checkpointer=InMemorySaver())
    return graph, graph.invoke(usual | given, THREAD)


@pytest.mark.parametrize("kind", KINDS)
def test_every_prompt_has_the_date(kind):
    script, days = Script(), {f"{date.today()}"}
    started(kind, script)
    days.add(f"{date.today()}")
    assert all(any(day in call.text for day in days) for call in script.calls)


@pytest.mark.parametrize("kind", KINDS)
def test_as_a_subgraph_the_earlier_chat_is_context(kind):
    chat = [
        ("user", "We run a bakery with 4,000 euros to spare."),
        ("ai", "You could buy an oven or a van."),
        ("user", "Which is better?"),
    ]
    script = Script()
    graph = KINDS[kind][0](script, caps=Caps(max_turns=1, max_tasks=1))
    parent = StateGraph(MessagesState).add_node(kind, graph).add_edge(START, kind).compile()
    assert len(parent.invoke({"messages": chat})["messages"]) == 4
    assert all(text in call.text for call in script.calls for _, text in chat)


@pytest.mark.parametrize(
    ("follow_up", "first"),
    [
        ("Bo, what would it cost?", "Bo"),
        ("Ana is wrong. What would it cost, Bo?", "Bo"),
        ("@bo is Ana right?", "Bo"),
        ("What does Bo think it would cost?", "Bo"),
        ("Why do Ana and Bo differ?", "Cy"),
        ("What would a boat cost?", "Cy"),
    ],
)
def test_a_guest_who_is_asked_by_name_answers_first(follow_up, first):
    panel, result = started("panel", Script())
    assert speakers(result)[-1] == "Bo" and speakers(say(panel, follow_up))[2] == first


@pytest.mark.parametrize(
    "given", [{"selection": "director"}, {"selection": "bid"}, {"selection": "director", "director_calls": 1}]
)
def test_the_name_goes_before_every_way_of_choosing(given):
    panel, result = started("panel", Script(), **given)
    last = speakers(result)[-1]
    result = say(panel, f"{last}, what would it cost?")
    assert (speakers(result)[2], result["warnings"]) == (last, [])


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_follow_up_is_what_the_answer_is_about(kind):
    script, follow_up = Script(), ("What about the insurance, which nobody has priced? " * 9)[:446]
    graph = KINDS[kind][0](
        script,
        checkpointer=InMemorySaver(),
        prompts={KINDS[kind][2]: "The discussion is over. {{ question }}"},
    )
    graph.invoke(KINDS[kind][1], THREAD)
    say(graph, follow_up)
    assert script.calls[-1].text.endswith(f"is over. {follow_up}")


@pytest.mark.parametrize("kind", KINDS)
def test_earlier_answers_are_kept_in_order_and_the_writer_reads_the_last(kind):
    script = Script(**{KINDS[kind][2]: ["Lend them.", "Ten euros.", "In May."]})
    graph, _ = started(kind, script)
    say(graph, "At what price?")
    result = say(graph, "When?")
    assert result["answer"] == "In May." and "Ten euros." in script.calls[-1].text
    assert [(each["question"], each["answer"], each["vote"]) for each in result["earlier"]] == [
        ("Lend drills?", "Lend them.", None),
        ("At what price?", "Ten euros.", None),
    ]
    assert graph.invoke(KINDS[kind][1], THREAD)["earlier"] == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_follow_up_that_got_no_answer_is_not_given_an_older_one(kind):
    graph, _ = started(kind, Script(**{KINDS[kind][2]: "Lend them."}))
    graph.invoke({"messages": [("user", "At what price?")]}, THREAD, interrupt_before=["write"])
    assert [each["question"] for each in say(graph, "When?")["earlier"]] == ["Lend drills?"]


def test_an_earlier_vote_is_kept_and_the_guests_open_only_once():
    script = Script(vote=lambda call: {"option": "No" if "insurance" in call.text else "Yes"})
    panel, first = started("panel", script, options=["Yes", "No"])
    second = say(panel, "And the insurance?")
    assert (
        second["earlier"][0]["vote"] == first["vote"] and second["vote"]["before"] == first["vote"]["before"]
    )
    assert (first["vote"]["winner"], second["vote"]["winner"]) == ("Yes", "No")
    assert second["openings"] == first["openings"] and len(script.of("open")) == 3


@pytest.mark.parametrize("kind", KINDS)
def test_new_documents_alone_have_the_question_answered_again(kind):
    script = Script()
    graph, first = started(kind, script)
    second = graph.invoke({"documents": [{"name": "fees.md", "text": "A drill costs 4 euros."}]}, THREAD)
    assert [each["answer"] for each in second["earlier"]] == [first["answer"]]
    written = script.of(KINDS[kind][2])[-1]
    assert "A drill costs 4 euros." in written.text and "Lend drills?" in written.instruction


def test_a_panel_that_stopped_before_its_openings_gives_them_under_a_new_cap():
    panel = panel_on(Script(), checkpointer=InMemorySaver())
    panel.invoke(TRIO, THREAD, interrupt_before=["open"])
    result = panel.invoke({"max_turns": 3}, THREAD)
    assert (len(result["openings"]), len(result["points"]), len(speeches(result))) == (3, 1, 3)


def test_a_higher_cap_goes_on_with_the_same_question():
    panel, first = started("panel", Script())
    second = panel.invoke({"max_turns": 3}, THREAD)
    assert (speeches(second)[:2], len(speeches(second))) == (speeches(first), 3)
    assert [each["question"] for each in second["earlier"]] == ["Lend drills?"]


def test_a_follow_up_gets_fresh_turns_and_a_new_brief(serve, cli):
    serve(Script(brief=[None, "Ten euros."]))
    first = cli("panel", "Rents", "--max-turns", 2, "--json").json
    second = cli("resume", "last", "--say", "And the price?", "--json").json
    assert second["transcript"][:6] == first["transcript"] and len(second["transcript"]) == 12
    assert (second["transcript"][6]["kind"], second["transcript"][6]["text"]) == (
        "audience",
        "And the price?",
    )
    assert (second["answer"], second["earlier"][0]["answer"]) == ("Ten euros.", first["answer"])


def test_a_follow_up_to_tasks_adds_criteria_and_keeps_the_results(serve, cli):
    serve(
        Script(
            plan=[plan("Alpha"), plan("Bravo", criteria=["It is priced"])], create=[judged(met=[1]), judged()]
        )
    )
    assert cli("tasks", "Launch", "--max-tasks", 1, "--json").json["stop_reason"] == "done"
    result = cli("resume", "last", "--say", "And the price?", "--json").json
    assert [criterion["met"] for criterion in result["criteria"]] == [True, False]
    assert result["tasks"][1]["sources"] == [{"task": 1}]


def test_a_thread_tells_a_follow_up_from_a_new_topic():
    script = Script(speak=[""] * 2)
    panel = panel_on(script, checkpointer=InMemorySaver())
    first = panel.invoke({"messages": [("user", "Rents?")], "guests": ["Ana"], "max_turns": 1}, THREAD)
    assert first["topic"] == "Rents?" and first["warnings"]
    with pytest.raises(InputError, match="adds nothing"):
        panel.invoke({}, THREAD)
    second = panel.invoke({"messages": [("user", "Why?")], "topic": "Rents?"}, THREAD)
    assert [message.type for message in second["messages"]] == ["human", "ai"] * 2
    assert len(second["transcript"]) == 8
    third = panel.invoke({"topic": "Buses?", "max_turns": 2}, THREAD)
    assert (len(third["guests"]), len(third["openings"]), len(third["transcript"]), third["warnings"]) == (
        3,
        3,
        6,
        [],
    )
    assert third["usage"]["calls"] == len(script.calls) - second["usage"]["calls"]
    assert panel.get_state(THREAD).values["transcript"] == third["transcript"]
