"""The graphs inside other programs."""

import asyncio
import gc
import json
import os
import runpy
import threading
from pathlib import Path

import pytest
from convener.graphs import build_panel, build_tasks
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from qdrant_client import QdrantClient
from starlette.testclient import TestClient

import scripted
from running import THREAD, panel_on, tasks_on
from scripted import Script, judged, plan
from scripted_server import Break

EXAMPLES = Path(__file__).parents[1] / "examples/embedding"
INPUTS = {
    "panel": {"topic": "Rents", "max_turns": 3, "selection": "bid", "options": ["Up", "Down"]},
    "tasks": {"objective": "Launch", "max_tasks": 5},
}


def build(kind, script, **options):
    return {"panel": panel_on, "tasks": tasks_on}[kind](script, **options)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("as_a_node", "MEMO\n\n## Answer"),
        ("as_a_tool", "The report says: ## Answer"),
        ("own_agent", "Bookkeeper: We take 4200 euros"),
        ("model_per_guest", "It cost $0.0"),
        ("panel_then_tasks", "- The answer settles: Who pays?"),
    ],
)
def test_each_example_prints_its_result(serve, capsys, monkeypatch, name, printed):
    def agent(call):
        if call.body["messages"][-1]["role"] == "tool":
            return f"The report says: {call.body['messages'][-1]['content']}"
        return AIMessage(
            "", tool_calls=[{"name": "investigate", "args": {"objective": "Sundays"}, "id": "1"}]
        )

    monkeypatch.setitem(scripted.KINDS, "agent", "Look into opening")
    monkeypatch.setitem(scripted.USUAL, "agent", agent)
    server = serve(models=["gpt-4o-mini"])
    os.environ |= {"OPENAI_API_KEY": "test", "OPENAI_API_BASE": server.url}
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert printed in capsys.readouterr().out
    if name == "model_per_guest":
        used = {(call.speaker, call.body["model"]) for call in server.script.of("speak")}
        assert used == {("Optimist", "gpt-5.4-mini"), ("Sceptic", "gpt-6-sol")}


def test_the_web_example_streams_events_and_errors(serve):
    serve()
    client = TestClient(runpy.run_path(str(EXAMPLES / "web_endpoint.py"))["app"])
    events = [
        json.loads(line[6:])["event"] for line in client.get("/panel?topic=Rents").text.splitlines() if line
    ]
    assert {"cast", "turn", "usage", "closed"} <= set(events)
    assert "There is no topic" in client.get("/panel").text


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_callers_callbacks_see_every_model_call(kind, asynchronous):
    class Counter(BaseCallbackHandler):
        def on_chat_model_start(self, *_, **__):
            seen.append(1)

    script, seen = Script(), []
    graph, arguments = build(kind, script), (INPUTS[kind], {"callbacks": [Counter()]})
    result = asyncio.run(graph.ainvoke(*arguments)) if asynchronous else graph.invoke(*arguments)
    assert len(seen) == len(script.calls) == result["usage"]["calls"]


def test_cancelling_ends_a_blocked_call_and_the_run_can_go_on(serve):
    blocked = threading.Event()
    server = serve(Script(speak=[lambda call: blocked.set() or Break("hang")]))

    async def main():
        async with AsyncSqliteSaver.from_conn_string("runs.sqlite") as saver:
            panel = build_panel(checkpointer=saver)
            running = asyncio.create_task(panel.ainvoke(INPUTS["panel"], THREAD))
            await asyncio.to_thread(blocked.wait, 60)
            running.cancel()
            await asyncio.wait([running])
            made = len(server.requests)
            await asyncio.sleep(0.2)
            assert running.cancelled() and len(server.requests) == made
            return await panel.ainvoke(None, THREAD)

    result = asyncio.run(main())
    assert (len(result["transcript"]), result["usage"]["calls"]) == (8, len(server.requests))


def test_a_parents_checkpointer_carries_an_interrupt_and_doubles_nothing():
    script = Script()
    seats = [{"name": "Me", "human": True}, "Ana"]
    panel = build_panel(
        model=script.model, guests=seats, defaults={"max_turns": 2, "options": ["Up", "Down"]}
    )
    parent = (
        StateGraph(MessagesState).add_node("panel", panel).add_edge(START, "panel").compile(InMemorySaver())
    )
    parent.invoke({"messages": [("user", "Rents?")]}, THREAD)
    for answer in ("Up", "Too high.", "Down"):
        result = parent.invoke(Command(resume=answer), THREAD)
    assert [message.type for message in result["messages"]] == ["human", "ai"]
    assert len({call.text for call in script.calls}) == len(script.calls)


@pytest.mark.parametrize("kind", INPUTS)
def test_only_speech_and_results_are_on_the_message_stream(kind):
    graph = build(kind, Script(speak=["Lead: hm", "", "Farmer: Labelled."]), checkpointer=InMemorySaver())
    *said, last = [message for message, _ in graph.stream(INPUTS[kind], THREAD, stream_mode="messages")]
    state = graph.get_state(THREAD).values
    if kind == "panel":
        assert [(m.name, m.text) for m in said] == [
            (t["speaker"], t["text"]) for t in state["transcript"] if t["text"]
        ]
    else:
        assert {m.response_metadata["task"]: m.text for m in said} == {
            t["id"]: t["result"] for t in state["tasks"] if t["result"]
        }
    assert last.text == state["messages"][-1].text


def test_a_fork_asks_the_model_anew_and_recalls_nothing_of_the_other_branch():
    script = Script(
        plan=plan("Find the venue", ("Invite to the venue", [1])),
        create=judged(),
        execute=["Hall one", None, "Hall two"],
    )
    graph = build("tasks", script, checkpointer=InMemorySaver(), qdrant=QdrantClient(":memory:"))
    graph.invoke({"objective": "Launch"}, THREAD)
    start = [state for state in graph.get_state_history(THREAD) if state.next == ("execute",)][-1]
    result = graph.invoke(None, start.config)
    assert result["tasks"][0]["result"] == "Hall two" and "Hall one" not in script.of("execute")[-1].text
    assert result["usage"]["calls"] == len(script.calls)  # both branches were paid for


def test_one_graph_serves_many_runs_at_once_and_frees_their_indexes():
    def indexes():
        gc.collect()
        return sum(type(thing) is QdrantClient for thing in gc.get_objects())

    everyone = threading.Barrier(20, timeout=60)
    script = Script(report=lambda call: (everyone.wait(), call.find(r"Objective: (.*)"))[1])
    graph, before = build("tasks", script), indexes()
    results = asyncio.run(graph.abatch([{"objective": f"Goal {n}", "max_tasks": 3} for n in range(20)]))
    assert [result["report"].splitlines()[2] for result in results] == [f"Goal {n}" for n in range(20)]
    assert len({result["usage"]["calls"] for result in results}) == 1 and indexes() <= before


def test_the_drawn_graphs_show_the_true_edges():
    def edges(graph):
        return {f"{edge.source}>{edge.target}" for edge in graph.get_graph().edges}

    assert edges(build_panel(guests=["Ana"])) == {
        "__start__>cast", "cast>vote", "cast>open", "cast>stop_check", "vote>open", "vote>stop_check", "open>frame", "frame>stop_check",
        "stop_check>respond", "respond>research", "research>choose_speaker", "respond>choose_speaker",
        "choose_speaker>prompt_speaker", "prompt_speaker>Ana", "Ana>stop_check",
        "respond>vote", "respond>write", "respond>brief", "vote>write", "vote>brief", "write>check", "check>brief", "brief>__end__",
    }  # fmt: skip
    waves = {
        f"{start}>{end}"
        for start in ("plan", "extract", "prioritize", "review")
        for end in ("review", "execute", "write", "report")
        if start != end
    }
    assert edges(build_tasks()) == waves | {
        "__start__>plan",
        "plan>extract",
        "extract>extract",
        "execute>store",
        "store>create",
        "create>prioritize",
        "write>check",
        "check>report",
        "report>__end__",
    }
