"""People who take a seat, or review the queue."""

import pytest
from convener.graphs import build_panel, build_tasks
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from running import (
    THREAD,
)
from scripted import Script, WordEmbeddings, judged, plan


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


def test_a_person_who_names_no_guests_gets_company(serve, cli):
    serve()
    guests = cli("panel", "Rents", "--human", "Me", "--json").json["guests"]
    assert [guest["name"] for guest in guests] == ["Me", "Farmer", "Banker", "Judge"]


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
