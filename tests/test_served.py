"""The three graphs on a real `langgraph dev`, through its SDK."""

import json
import os
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import callers
import httpx
import pytest
from callers import CAP, branches, connect, forged_wave, one_task, run, status_of

from extracting import COLUMNS, Reading, receipts
from scripted_server import Server

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("served")]
SETTINGS = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false",
    "CONVENER_API_KEYS": "ana:key-a,ben@example.org:key-b", "QDRANT_URL": "", "OPENAI_API_KEY": "",
    "CONVENER_CAP_MAX_TASKS": "9", "CONVENER_CAP_TOKEN_BUDGET": "2000000",
}  # fmt: skip


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    callers.lay_out(folder := tmp_path_factory.mktemp("served"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, flags = f"http://127.0.0.1:{port}", ["--no-browser", "--no-reload", "--port", str(port)]
    with Server() as model, (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "langgraph_cli", "dev", *flags], cwd=folder, stdout=log, stderr=log,
            env=os.environ | model.env | SETTINGS | {"CONVENER_HOME": str(folder)},
        )  # fmt: skip
        try:
            ana = connect(url, "key-a")
            for _ in range(900):
                assert server.poll() is None, (folder / "log").read_text()
                try:
                    ana.assistants.search()
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield SimpleNamespace(url=url, model=model, ana=ana, ben=connect(url, "key-b"))
        finally:
            server.terminate()
            server.wait(60)


@pytest.fixture
def client(served):
    return served.ana


@pytest.fixture
def thread(client):
    return client.threads.create()["thread_id"]


def chat(text, **more):
    return {"messages": [{"role": "user", "content": text}], **more}


def test_every_input_field_has_a_description_and_a_default(client):
    assistants = client.assistants.search()
    assert {assistant["graph_id"] for assistant in assistants} >= {"panel", "tasks", "talk_show"}
    for assistant in assistants:
        schemas = client.assistants.get_schemas(assistant["assistant_id"])
        assert all(
            {"description", "default"} <= field.keys()
            for field in schemas["input_schema"]["properties"].values()
        )
        assert (
            "messages" in schemas["output_schema"]["properties"]
            and "messages" in schemas["state_schema"]["properties"]
        )
        nodes = {node["id"] for node in client.assistants.get_graph(assistant["assistant_id"])["nodes"]}
        assert ("철학 교수" in nodes) == (assistant["graph_id"] == "talk_show")


def test_the_talk_show_runs_with_no_input_of_its_own(client, thread):
    result = client.runs.wait(thread, "talk_show", input={"max_turns": 4})
    assert (
        result["director"]["name"] == "사회자"
        and len({turn["speaker"] for turn in result["transcript"]}) == 6
    )


def test_a_long_panel_streams_as_a_chat_and_takes_a_follow_up(client, thread):
    parts = list(
        client.runs.stream(
            thread,
            "panel",
            input=chat("Rents?", min_turns=6, max_turns=6),
            stream_mode=["messages-tuple", "custom"],
        )
    )
    state = client.threads.get_state(thread)
    said = [(part.data[0]["name"], part.data[0]["content"]) for part in parts if part.event == "messages"]
    assert said == [(t["speaker"], t["text"]) for t in state["values"]["transcript"]] + [
        ("brief", state["values"]["brief"])
    ]
    assert state["metadata"]["step"] > 25 and any(part.event == "custom" for part in parts)
    again = client.runs.wait(thread, "panel", input=chat("And the price?"))
    assert (len(again["transcript"]), [message["type"] for message in again["messages"]]) == (
        28,
        ["human", "ai"] * 2,
    )
    assert (
        len(client.runs.wait(thread, "panel", input={"topic": "Buses?", "max_turns": 1})["transcript"]) == 4
    )


def test_a_long_task_run_streams_as_a_chat_and_keeps_to_the_operators_cap(client, thread):
    parts = list(
        client.runs.stream(
            thread, "tasks", input=chat("Launch", parallel=1, max_tasks=99), stream_mode="messages-tuple"
        )
    )
    names = [part.data[0]["name"] for part in parts if part.event == "messages"]
    assert names == [*(f"task {n}" for n in range(1, 10)), "report"]
    assert client.threads.get_state(thread)["metadata"]["step"] > 25


@pytest.mark.parametrize(
    ("graph", "given", "kind", "answer", "outcome"),
    [
        (
            "panel",
            {"topic": "Rents?", "guests": [{"name": "Me", "human": True}], "max_turns": 1},
            "turn",
            "Too high.",
            "Too high.",
        ),
        ("tasks", {"objective": "Launch", "review": True}, "review", {"stop": True}, '"stop_reason": "user"'),
    ],
)
def test_an_interrupt_is_resumed(client, thread, graph, given, kind, answer, outcome):
    assert client.runs.wait(thread, graph, input=given)["__interrupt__"][0]["value"]["kind"] == kind
    assert outcome in json.dumps(client.runs.wait(thread, graph, command={"resume": answer}))


@pytest.mark.parametrize(
    ("graph", "given", "node", "key"),
    [
        ("panel", chat("Rents?", max_turns=3), "respond", "transcript"),
        ("tasks", chat("Launch", max_tasks=5), "create", "tasks"),
    ],
)
def test_a_fork_keeps_what_came_before_and_doubles_nothing(client, thread, graph, given, node, key):
    first = client.runs.wait(thread, graph, input=given)
    earlier = [state for state in client.threads.get_history(thread, limit=100) if state["next"] == [node]][
        -2
    ]
    forked = client.runs.wait(thread, graph, checkpoint=earlier["checkpoint"])
    assert forked[key] == first[key]
    assert first["usage"]["calls"] < forked["usage"]["calls"] < 2 * first["usage"]["calls"]  # both branches


def test_bad_input_comes_back_as_a_clear_error(client, thread):
    parts = list(client.runs.stream(thread, "panel", input={"topic": "Rents?", "max_turns": 0}))
    assert (
        parts[-1].event == "error"
        and "max_turns: should be greater than or equal to 1" in parts[-1].data["message"]
    )
    assert client.runs.wait(thread, "panel", input={"topic": "Rents?", "max_turns": 1})["brief"]


def test_the_drawing_shows_research_as_the_task_graph(client):
    panel = client.assistants.search(graph_id="panel")[0]["assistant_id"]
    nodes = {node["id"] for node in client.assistants.get_graph(panel, xray=True)["nodes"]}
    assert {"research:plan", "research:execute", "research:report"} <= nodes
    assert client.assistants.get_subgraphs(panel).keys() == {"research"}


def from_supersteps(api, values, graph="tasks"):
    steps = [{"updates": [{"values": values, "as_node": "report"}]}]
    return api.threads.create(graph_id=graph, supersteps=steps)["thread_id"]


def test_branches_keep_to_the_cap(served):
    callers.pass_the_cap_by_branches(served.ben, served.model)


@pytest.mark.parametrize("graph", ["tight_panel", "tight_tasks"])
def test_forks_and_edits_keep_to_the_cap(served, graph):
    callers.pass_the_cap_by_edits(served.ben, served.model, graph)


def test_a_thread_of_made_up_steps_keeps_to_the_cap(served):
    before = served.model.tokens
    thread = from_supersteps(served.ben, forged_wave(4, max_tasks=999), "tight_tasks")
    assert not run(served.ben, thread, "tight_tasks", command={"goto": branches([1, 2, 3, 4])})
    assert CAP / 2 < served.model.tokens - before <= CAP


def test_a_memory_opens_for_its_owner_alone(served):
    callers.read_anothers_memory(served.ana, served.ben, served.model, from_supersteps)


def test_a_caller_reaches_no_thread_or_run_of_another(served):
    callers.reach_anothers_thread(served.ana, served.ben)


def test_a_caller_reaches_no_item_or_cron_of_another(served):
    callers.reach_anothers_store_and_crons(served.ana, served.ben)


def test_nobody_gets_in_without_a_key(served):
    for stranger in (
        connect(served.url, "key-c"),
        connect(served.url, "none", **{"X-Auth-Scheme": "langsmith"}),
    ):
        assert status_of(stranger.threads.create) == status_of(stranger.assistants.search) == 401


def test_a_caller_cannot_have_the_server_call_an_address(served, thread):
    asked = {"input": one_task(), "webhook": served.model.url}
    assert status_of(served.ana.runs.create, thread, "tasks", **asked) in (403, 422)
    assert not served.ana.runs.list(thread)


def test_too_long_a_chat_is_refused_and_the_thread_stays_usable(client, thread):
    assert "messages: at most" in run(client, thread, "tasks", input=chat("x" * 2_000_001))
    assert client.runs.wait(thread, "tasks", input=chat("Launch", max_tasks=1))["report"]


def test_an_extraction_fills_its_table(served, client, thread, monkeypatch):
    monkeypatch.setattr(served.model, "script", Reading())
    result = client.runs.wait(thread, "extract", input={"columns": COLUMNS, "documents": receipts(2)})
    assert [row["cells"]["Total"]["value"] for row in result["table"]["rows"]] == [1.5, 2.5]
