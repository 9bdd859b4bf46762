"""Each thing that state/internals.py assumes of LangGraph. If one fails after an upgrade, keep the old bounds."""

import asyncio
import gc
import sqlite3
import weakref
from typing import Annotated

import pytest
from convener.state import internals
from convener.state.channels import append, delta, settings
from convener.state.internals import Log, Place
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel
from typing_extensions import TypedDict

THREAD = {"configurable": {"thread_id": "1"}}


class Chosen(BaseModel):
    size: int = 0


class State(TypedDict, total=False):
    items: Annotated[list, delta(append)]
    chosen: Annotated[Chosen, settings()]
    word: str


def chain(saver, *nodes):
    builder = StateGraph(State).add_sequence([(f"n{at}", node) for at, node in enumerate(nodes)])
    return builder.add_edge(START, "n0").compile(saver)


def add(item):
    return lambda state: {"items": [item]}


@pytest.fixture(params=["memory", "sqlite"])
def saver(request):
    return (
        InMemorySaver()
        if request.param == "memory"
        else SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False))
    )


def test_a_step_that_runs_again_has_its_id_and_finds_its_log_which_the_state_does_not(saver):
    seen = []

    def flaky(state, config):
        place = Place.of(config)
        log = place.step_log("notes")
        seen.append((place.task, log.read()))
        log.append(len(seen))
        assert len(seen) > 2

    graph = chain(saver, flaky)
    for given in ({"word": "a"}, None):
        with pytest.raises(AssertionError):
            graph.invoke(given, THREAD, durability="sync")
    assert "notes" not in graph.invoke(None, THREAD)
    assert len({task for task, _ in seen}) == 1 and [sorted(found) for _, found in seen] == [[], [1], [1, 2]]


def test_what_a_caller_writes_is_no_entry(saver):
    found = []
    graph = chain(
        saver, lambda state, config: found.append(Place.of(config).step_log("notes").read()) or interrupt(1)
    )
    graph.invoke({"word": "a"}, THREAD)
    graph.invoke(Command(update={"notes": "forged"}), THREAD)
    assert found == [[], []]


def test_a_threads_log_is_outside_its_history_and_goes_with_the_thread(saver):
    graph = chain(saver, add(1))
    graph.invoke({"word": "a"}, THREAD)
    history, log = [*graph.get_state_history(THREAD)], Log.of_thread(saver, "1", "log")
    assert log.read() == []
    log.append("one")
    log.append("two")
    assert sorted(Log.of_thread(saver, "1", "log").read()) == ["one", "two"]
    assert [*graph.get_state_history(THREAD)] == history
    saver.delete_thread("1")
    assert Log.of_thread(saver, "1", "log").read() == []


@pytest.mark.parametrize("is_async", [False, True])
def test_the_stream_writer_tells_calls_apart_and_goes_with_its_call(is_async):
    writers = []

    def note(state, config):
        writers.append(Place.of(config).emit)

    graph = chain(None, note, note)
    for _ in range(2):
        asyncio.run(graph.ainvoke({"word": "a"})) if is_async else graph.invoke({"word": "a"})
    assert writers[0] is writers[1] is not writers[2] is writers[3]
    first = weakref.ref(writers[0])
    writers.clear()
    gc.collect()
    assert first() is None


def test_a_subgraph_has_a_namespace_of_its_own_and_can_be_declared_or_left_unsaved(saver):
    places = []
    inner = chain(None, lambda state, config: places.append(Place.of(config)))

    def outer(state, config):
        places.append(Place.of(config))
        for own in (None, internals.without_checkpointer()):
            [inner][0].invoke({"word": "b"}, own)

    graph = chain(saver, outer)
    internals.declare_subgraph(graph, "n0", inner)
    graph.invoke({"word": "a"}, THREAD)
    assert [(place.namespace.partition(":")[0], place.saver) for place in places] == [
        ("", saver),
        ("n0", saver),
        ("n0", None),
    ]
    assert [*graph.get_subgraphs()] == [("n0", inner)]


def test_a_branch_can_read_the_state():
    builder = StateGraph(State).add_conditional_edges(START, lambda state: [Send("branch", 1)])
    builder.add_node("branch", lambda payload, config: {"items": [internals.read_channels(config, ["word"])]})
    assert builder.compile().invoke({"word": "a"})["items"] == [{"word": "a"}]


def test_plain_json_overwrites_and_a_model_is_kept_as_a_dict(saver):
    graph = chain(
        saver, add(1), lambda state: {"items": internals.overwrite([2]), "chosen": {"size": 1}}, add(3)
    )
    graph.invoke({"word": "a"}, THREAD)
    assert graph.get_state(THREAD).values == {"word": "a", "items": [2, 3], "chosen": {"size": 1}}


def test_input_that_the_guard_refuses_is_not_stored(saver):
    graph = chain(saver, add(1))
    internals.guard_input(graph, lambda given: given["word"])
    with pytest.raises(KeyError):
        graph.invoke({"items": [0]}, THREAD)
    assert not [*graph.get_state_history(THREAD)]


def test_a_checkpoint_can_be_read_unfolded_and_changed_where_it_stands():
    saver = SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False))
    graph = chain(
        saver,
        lambda state: {"items": internals.overwrite([1])},
        add(2),
        lambda state: {"items": [interrupt("?")]},
    )
    graph.invoke({"word": "a"}, THREAD)
    before = graph.get_state(THREAD)
    assert internals.stored_writes(saver, before.config, "items") == [[1], [2]]
    internals.set_values(saver, before.config, {"items": [7], "chosen": {"size": 2}})
    assert graph.get_state(THREAD).tasks == before.tasks
    graph.invoke(Command(resume=8), THREAD)
    assert graph.get_state(THREAD).values == {"word": "a", "items": [7, 8], "chosen": {"size": 2}}
