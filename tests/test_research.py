"""The director has a fact looked up by the task graph."""

import asyncio

import pytest
from convener.graphs import RunError, build_panel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from running import (
    THREAD,
    TOPIC,
    assert_well_formed,
    async_only,
    discuss,
    executed,
    panel_on,
    speeches,
)
from scripted import USUAL, Script, judged, review, uses
from scripted_server import Refuse

QUESTION = "What is the rent?"
FINDING = "The rent is 900 euros [lease.md, line 1]."
LEASE = {"documents": [{"name": "lease.md", "text": "The rent is 900 euros."}], "research": 1}


def curious(**replies):
    usual = {
        "respond": review(research=QUESTION),
        "execute": FINDING,
        "create": judged(met=[1]),
        "report": FINDING,
    }
    return Script(**usual | replies)


def rent(street: str) -> str:
    """Look a rent up."""
    return "900 euros"


def test_a_cited_finding_joins_the_record_and_its_calls_are_counted():
    script = curious()
    result = discuss(script, max_turns=2, **LEASE)
    assert_well_formed(result)
    assert result["findings"] == [
        {"question": QUESTION, "text": FINDING, "sources": [{"document": "lease.md", "line": 1}]}
    ]
    assert executed(script) == [QUESTION] and "The rent is 900 euros." in script.of("execute")[0].text
    assert all(FINDING in call.text for call in [*script.of("speak"), *script.of("brief")])
    assert (result["usage"]["calls"], result["warnings"]) == (len(script.calls), [])


@pytest.mark.parametrize(
    ("build", "given", "orders"),
    [
        ({}, {}, 0),
        ({}, {"documents": LEASE["documents"]}, 0),
        ({}, {"documents": [{"name": "lease.md", "text": "The rent is 900 euros.\n\n" * 3_000}]}, 2),
        ({"tools": [rent]}, {}, 2),
        ({"tools": [rent]}, {"research": 0}, 0),
        ({"tools": [rent]}, {"purpose": "show", "research": 2}, 0),
    ],
)
def test_research_is_ordered_only_where_there_is_something_to_look_in(build, given, orders):
    assert len(discuss(curious(), build, max_turns=3, **given)["findings"]) == orders


def test_a_finding_keeps_its_tool_calls():
    script = curious(execute=[uses("rent", street="Mill Lane"), "900 euros."], report="900 euros.")
    (finding,) = discuss(script, {"tools": [rent]}, max_turns=1)["findings"]
    assert [(call["name"], call["output"]) for call in finding["tool_calls"]] == [("rent", "900 euros")]


def test_research_that_finds_nothing_is_warned_of_and_not_ordered_for_ever():
    script = curious(execute="", create=judged())
    result = discuss(script, max_turns=3, **LEASE)
    assert not result["findings"] and len(script.of("execute")) == 2
    assert f'Research found nothing on "{QUESTION}".' in result["warnings"]


@pytest.mark.parametrize("budget", [15_000, 25_000, 40_000, 80_000])
def test_research_keeps_within_the_runs_budget_and_leaves_room_for_the_answer(budget):
    script = curious(execute=lambda call: call.words(600), create=None, report=lambda call: call.words(200))
    result = discuss(script, token_budget=budget, max_turns=6, **LEASE | {"research": 6})
    assert_well_formed(result)
    assert result["usage"]["calls"] == len(script.calls) and result["answer"] == USUAL["brief"]
    assert result["usage"]["input_tokens"] + result["usage"]["output_tokens"] <= budget
    assert all(speeches(result)[:-1])  # the last may have found no room
    assert result["findings"] or budget < 80_000


def test_research_that_is_stopped_goes_on_where_it_was(serve):
    script = curious(report=[Refuse(401), FINDING])
    server = serve(script)

    async def main():
        async with AsyncSqliteSaver.from_conn_string("runs.sqlite") as saver:
            with pytest.raises(RunError):
                await build_panel(checkpointer=saver).ainvoke(TOPIC | LEASE | {"max_turns": 1}, THREAD)
            return await build_panel(checkpointer=saver).ainvoke(None, THREAD)

    result = asyncio.run(main())
    assert [finding["text"] for finding in result["findings"]] == [FINDING]
    assert (executed(script), result["usage"]["calls"]) == ([QUESTION], len(server.served))


def test_research_shows_as_a_subgraph_and_in_events_of_its_own():
    panel = panel_on(curious())
    assert "research:execute" in panel.get_graph(xray=True).nodes
    streamed = [*panel.stream(TOPIC | LEASE | {"max_turns": 1}, stream_mode=["custom", "messages"])]
    events = [event for mode, event in streamed if mode == "custom"]
    steps = [event["step"] and event["step"]["event"] for event in events if event["event"] == "research"]
    kinds = [event["event"] for event in events]
    assert steps == [None, "board", "started", "result", "board"]
    assert (kinds.count("finding"), kinds.count("closed"), kinds.count("board")) == (1, 1, 0)
    assert {event[0].name for mode, event in streamed if mode == "messages"} == {
        "Audience",
        "Host",
        "Analyst",
        "brief",
    }


def test_a_follow_up_may_order_research_again():
    script = curious()
    panel = panel_on(script, checkpointer=InMemorySaver())
    panel.invoke(TOPIC | LEASE | {"max_turns": 2}, THREAD)
    result = panel.invoke({"messages": [("user", "And next year?")]}, THREAD)
    assert len(result["findings"]) == 2 and result["usage"]["calls"] == len(script.calls)


def test_research_runs_under_a_checkpointer_that_is_async_only():
    running = panel_on(curious(), checkpointer=async_only()).ainvoke(TOPIC | LEASE | {"max_turns": 1}, THREAD)
    assert [finding["text"] for finding in asyncio.run(running)["findings"]] == [FINDING]
