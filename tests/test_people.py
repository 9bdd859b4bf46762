"""Private notes, the vote, and people who step in."""

import json
import re

import pytest
from convener.graphs import InputError, build_panel, build_tasks
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scripted import Script, WordEmbeddings, judged, plan

THREAD = {"configurable": {"thread_id": "1"}}
NOTES = {"Ana": "The bridge is closed", "Ben": "The tunnel is flooded", "Cy": "The ferry has sunk"}
INFORMED = {"topic": "Where to?", "guests": [{"name": name, "notes": note} for name, note in NOTES.items()]}


@pytest.mark.parametrize("options", [{"selection": "bid"}, {"director_calls": 1}, {}])
def test_no_call_holds_another_guests_notes(options):
    script = Script(vote=lambda call: {"reason": NOTES[call.speaker], "option": "East"})
    result = build_panel(model=script.model).invoke({**INFORMED, "options": ["East", "West"], **options})
    for call in script.calls:
        holders = [name for name, note in NOTES.items() if note in call.text]
        assert holders == ([call.speaker] if call.kind in ("speak", "bid", "vote") else [])
    assert "notes" not in result["guests"][0]


@pytest.mark.parametrize(("tells", "turns"), [(True, 3), (False, 6)])
def test_chance_does_not_close_the_panel_on_unsaid_notes(tells, turns):
    script = Script(speak=lambda call: f"{NOTES[call.speaker]}." if tells else None)
    result = build_panel(model=script.model).invoke({**INFORMED, "min_turns": 0, "stop_probability": 1})
    assert (result["stop_reason"], len(script.of("speak"))) == ("chance", turns)
    assert all("only they know" in call.text for call in script.of("prompt_speaker"))


def test_a_long_note_is_told_a_speech_at_a_time_and_recalled_for_the_vote():
    parts = [
        "The bridge closed yesterday.",
        "Repairs will last until spring.",
        "Lorries must take the ferry.",
    ]
    script = Script(speak=lambda call: call.find(r"know this:\n- (.*)"))
    guests = [{"name": "Ana", "notes": " ".join(parts)}, "Ben"]
    given = {"topic": "Where?", "guests": guests, "options": ["East", "West"], "word_limit": 8}
    result = build_panel(model=script.model).invoke(given | {"min_turns": 0, "stop_probability": 1})
    assert [turn["text"] for turn in result["transcript"] if turn["speaker"] == "Ana"] == parts
    for call in script.of("vote")[2:]:
        assert "have told:\n- " + "\n- ".join(parts) in call.text and "Only you" not in call.text


@pytest.mark.parametrize(
    "heading", ["{}:", "## {}", " About {}", "References gathered concerning candidate {}:"]
)
def test_each_part_of_a_long_note_keeps_the_heading_that_says_whom_it_is_about(heading):
    facts = {
        "Orla": ["Doubled exports within three years", "Is rude to us all"],
        "Piet": ["Speaks fluent Portuguese already", "Cannot start before autumn"],
    }
    note = "\n".join("\n- ".join([heading.format(name), *items]) for name, items in facts.items())
    script = Script(speak=lambda call: call.find(r"(?s)know this:\n- (.*?)\n\n"))
    given = {"topic": "Whom to hire?", "guests": [{"name": "Ana", "notes": note}], "word_limit": 12}
    result = build_panel(model=script.model).invoke(given | {"min_turns": 0, "stop_probability": 1})
    told = [re.findall(r"Orla|Piet|- .*", turn["text"]) for turn in result["transcript"][2::2]]
    assert told == [[name, f"- {item}"] for name, items in facts.items() for item in items]


def test_a_fact_that_does_not_come_out_does_not_hold_up_the_rest():
    facts = [
        "The bridge closed yesterday.",
        "Repairs will last until spring.",
        "Lorries must take the ferry.",
    ]
    script = Script(speak=lambda call: None if facts[0] in call.text else call.find(r"know this:\n- (.*)"))
    given = {"topic": "Where?", "guests": [{"name": "Ana", "notes": facts}], "word_limit": 8}
    build_panel(model=script.model).invoke(given | {"min_turns": 0, "stop_probability": 1})
    assert [call.find(r"know this:\n- (.*)") for call in script.of("speak")] == [*facts, facts[0]]


def test_a_guest_who_copies_a_speech_in_place_of_notes_is_asked_again_without_it():
    first = "The old bridge is closed to lorries."
    script = Script(speak=lambda call: first if first in call.text else "The ferry runs.")
    guests = [{"name": "Ana", "notes": first}, {"name": "Ben", "notes": "The ferry runs."}]
    given = {"topic": "Where?", "guests": guests, "selection": "round-robin", "max_turns": 2}
    result = build_panel(model=script.model).invoke(given)
    assert [turn["text"] for turn in result["transcript"][2::2]] == [first, "The ferry runs."]
    assert len(script.of("speak")) == 3 and not result["warnings"]


def test_a_guest_is_not_made_to_repeat_a_fact_that_another_has_told():
    shared = "The old bridge is closed to lorries."
    script = Script(speak=lambda call: call.find(r"know this:\n- (.*)"))
    guests = [{"name": "Ana", "notes": shared}, {"name": "Ben", "notes": f"{shared} The ferry runs."}]
    given = {"topic": "Where?", "guests": guests, "selection": "round-robin", "max_turns": 2}
    result = build_panel(model=script.model).invoke(given)
    assert [turn["text"] for turn in result["transcript"][2::2]] == [shared, "The ferry runs."]
    assert not result["warnings"]


def test_no_schema_holds_a_quotation_mark(serve):
    server = serve(Script(vote={"reason": "Wider.", "option": '27" screen'}))
    result = build_panel().invoke({"topic": "Which?", "guests": ["Ana"], "options": ['27" screen', "Laptop"]})
    assert result["vote"]["winner"] == '27" screen'
    assert not [body for body in server.requests if '\\"' in json.dumps(body.get("response_format"))]


def test_code_counts_the_votes_and_says_who_changed():
    def vote(call):
        after = "[3]" in call.text
        if call.speaker == "Cy":
            return "Neither." if not after else "East is flooded.\nI choose West."
        return {"reason": "The tunnel.", "option": "West" if after and call.speaker == "Ana" else "East"}

    result = build_panel(model=Script(vote=vote).model).invoke({**INFORMED, "options": ["East", "West"]})
    assert [ballot["option"] for ballot in result["vote"]["before"].values()] == ["East", "East", None]
    assert result["vote"]["winner"] == "West" and "Cy casts no vote before" in result["warnings"][0]
    assert "Before: East 2. After: West 2, East 1." in result["brief"]
    assert "Ana changed from East to West: The tunnel." in result["brief"]


def test_a_tie_has_no_winner():
    script = Script(vote=lambda call: {"reason": "", "option": {"Ana": "East", "Ben": "West"}[call.speaker]})
    result = build_panel(model=script.model).invoke(
        {"topic": "Where?", "guests": ["Ana", "Ben"], "options": ["East", "West"]}
    )
    assert result["vote"]["winner"] is None and "No option wins" in result["brief"]


def test_a_person_takes_a_seat_and_votes_without_a_terminal(serve, cli):
    server = serve()
    command = [
        "panel",
        "Where?",
        "--guest",
        "Ana",
        "--human",
        "Me",
        "--option",
        "East",
        "--option",
        "West",
        "--max-turns",
        2,
    ]
    waiting = cli(*command, "--json")
    assert (waiting.status, waiting.json["status"], waiting.json["waiting_for"]["kind"]) == (
        3,
        "waiting",
        "vote",
    )
    assert "--say" in waiting.err and cli("resume", "last").status == 3
    assert (
        "cannot be used" in cli("resume", "last", "--say", "North", "--json").json["waiting_for"]["problem"]
    )
    assert cli("resume", "last", "--say", "2: It is dry", "--json").json["waiting_for"]["speaker"] == "Me"
    assert cli("resume", "last", "--say", "Ana: you are wrong. " * 30).status == 3
    result = cli("resume", "last", "--say", "east", "--json").json
    assert result["transcript"][2]["text"] == ("Ana: you are wrong. " * 30).strip()
    assert (result["vote"]["before"]["Me"], result["vote"]["winner"]) == (
        {"option": "West", "reason": "It is dry"},
        "East",
    )
    assert result["usage"]["calls"] == len(server.served) and len(server.script.of("vote")) == 2


def test_a_follow_up_gets_fresh_turns_and_a_new_brief(serve, cli):
    server = serve(Script(brief=[None, {"answer": "Ten euros."}]))
    first = cli("panel", "Rents", "--max-turns", 2, "--json").json
    second = cli("resume", "last", "--say", "And the price?", "--json").json
    assert second["transcript"][:6] == first["transcript"] and len(second["transcript"]) == 12
    assert (second["transcript"][6]["kind"], second["transcript"][6]["text"]) == (
        "audience",
        "And the price?",
    )
    assert (
        "Ten euros." in second["brief"]
        and "And the price?" in server.script.of("brief")[1].text.split("is over")[1]
    )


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
    panel = build_panel(model=Script(speak=[""] * 2).model, checkpointer=InMemorySaver())
    first = panel.invoke({"messages": [("user", "Rents?")], "guests": ["Ana"], "max_turns": 1}, THREAD)
    assert first["topic"] == "Rents?" and first["warnings"]
    with pytest.raises(InputError, match="adds nothing"):
        panel.invoke({}, THREAD)
    second = panel.invoke({"messages": [("user", "Why?")], "topic": "Rents?"}, THREAD)
    assert ([message.type for message in second["messages"]], len(second["transcript"])) == (
        ["human", "ai"] * 2,
        8,
    )
    third = panel.invoke({"topic": "Buses?", "max_turns": 2}, THREAD)
    assert (len(third["guests"]), len(third["transcript"]), third["warnings"]) == (3, 6, [])
    assert third["usage"]["calls"] < second["usage"]["calls"]
    assert panel.get_state(THREAD).values["transcript"] == third["transcript"]


def test_in_a_chat_a_message_answers_for_the_person():
    panel = build_panel(model=Script().model, checkpointer=InMemorySaver())
    panel.invoke({"topic": "Rents?", "guests": [{"name": "Me", "human": True}], "max_turns": 1}, THREAD)
    turn = panel.invoke({"messages": [("user", "Too high.")]}, THREAD)["transcript"][2]
    assert (turn["speaker"], turn["text"]) == ("Me", "Too high.")


@pytest.mark.parametrize("edits", ["add Delta; drop 1; order 3", {"add": "Delta", "drop": [1], "order": [3]}])
def test_a_reviewer_adds_drops_reorders_and_stops(edits):
    script = Script(plan=plan("Alpha", "Bravo", "Charlie"), create=judged())
    graph = build_tasks(model=script.model, embeddings=WordEmbeddings(), checkpointer=InMemorySaver())

    def answer(value):
        return graph.invoke(Command(resume=value), THREAD)

    paused = graph.invoke({"objective": "Launch", "review": True, "parallel": 1, "prioritize": False}, THREAD)
    assert [task["id"] for task in paused["__interrupt__"][0].value["queue"]] == [1, 2, 3] and not script.of(
        "execute"
    )
    assert "not in the queue" in answer("drop 9")["__interrupt__"][0].value["problem"]
    assert "no command" in answer("burn it")["__interrupt__"][0].value["problem"]
    answer(edits)
    answer("ok")
    result = answer("stop")
    assert [call.task for call in script.of("execute")] == ["Charlie", "Delta"]
    assert [task["status"] for task in result["tasks"]] == ["dropped", "pending", "done", "done"]
    assert result["stop_reason"] == "user" and result["report"]


def test_a_person_who_names_no_guests_gets_company(serve, cli):
    serve()
    guests = cli("panel", "Rents", "--human", "Me", "--json").json["guests"]
    assert [guest["name"] for guest in guests] == ["Me", "Farmer", "Banker", "Judge"]
