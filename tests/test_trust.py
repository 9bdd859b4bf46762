"""The operator's caps and a memory's owner, against a caller who writes the state. test_served.py does it over HTTP."""

import asyncio
import threading
import time
from contextlib import suppress
from types import SimpleNamespace
from uuid import uuid4

import pytest
from callers import FORGOTTEN, IN_THE_LOG, REFUND, forged_wave, overwrite
from convener.graphs import Caps, InputError, RunError, build_panel, build_tasks
from convener.nodes.common.node import JOURNAL
from convener.services.budget import METER
from convener.state import limits
from convener.state.usage import tokens
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, Send
from qdrant_client import QdrantClient

from running import async_only
from scripted import Script, WordEmbeddings

THREAD = {"configurable": {"thread_id": "1"}}
CAP = 30_000
LONG = {"panel": {"topic": "Rents?", "min_turns": 99}, "tasks": {"objective": "Launch", "max_tasks": 99}}


def build(kind, model, saver=None, qdrant=None, **caps):
    return {"panel": build_panel, "tasks": build_tasks}[kind](
        model=model, embeddings=WordEmbeddings(), qdrant=qdrant,
        caps=Caps(**caps), checkpointer=saver or InMemorySaver(),
    )  # fmt: skip


def branches(count):
    return [Send("execute", {"task_id": at}) for at in range(1, count + 1)]


def forge(graph, count, config=THREAD, **setup):
    """Run a made-up wave, on a thread with a made-up state."""
    graph.update_state(config, forged_wave(count, **setup), as_node="report")
    return graph.invoke(Command(goto=branches(count)), config)


def as_user(name, thread):
    return {"configurable": {"thread_id": thread, "langgraph_auth_user": SimpleNamespace(identity=name)}}


@pytest.mark.parametrize(("kind", "node"), [("panel", "stop_check"), ("tasks", "prioritize")])
def test_another_worker_knows_what_was_struck_from_the_state(serve, kind, node):
    server, saver = serve(), InMemorySaver()
    build(kind, None, saver, token_budget=CAP).invoke(LONG[kind], THREAD)
    assert server.tokens > CAP / 2
    for _ in range(3):
        result = build(kind, None, saver, token_budget=CAP).invoke(
            Command(update=FORGOTTEN, goto=node), THREAD
        )
        assert result["stop_reason"] == "budget"
    assert server.tokens <= CAP


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_two_workers_on_one_thread_share_its_cap(serve, kind):
    server, saver, first = serve(), InMemorySaver(), threading.Lock()

    def let_another_worker_in(body):
        if first.acquire(blocking=False):
            later.append(build(kind, None, saver, token_budget=CAP).invoke(None, THREAD))

    later, server.gate = [], let_another_worker_in
    with pytest.raises(RunError, match="A later request has taken over this thread"):
        build(kind, None, saver, token_budget=CAP).invoke(LONG[kind], THREAD, durability="sync")
    assert later[0]["answer"] and CAP / 3 < server.tokens <= CAP


def test_a_cap_holds_under_a_checkpointer_with_async_methods_alone(serve):
    server = serve()
    graph = build("tasks", None, async_only(), token_budget=CAP)
    for given in (LONG["tasks"], *[Command(update=FORGOTTEN, goto="prioritize")] * 3):
        assert asyncio.run(graph.ainvoke(given, THREAD))["stop_reason"] == "budget"
    assert CAP / 2 < server.tokens <= CAP


def test_a_cap_in_dollars_holds_too(serve):
    server = serve(models=("gpt-4o",))
    graph = build("tasks", None, max_cost=0.05)
    first = graph.invoke(LONG["tasks"], THREAD)["usage"]["cost"]
    for _ in range(3):
        graph.invoke(Command(update=FORGOTTEN, goto="prioritize"), THREAD)
    assert 0.02 < first <= sum(2.5e-6 * call.sent + 1e-5 * call.received for call in server.served) <= 0.05


def test_a_model_with_no_price_is_not_called_under_a_cap_in_dollars():
    script = Script()
    with pytest.raises(InputError, match="max_cost cannot be kept"):
        forge(build("tasks", script.model, max_cost=1), 1)
    assert not script.calls


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_a_new_topic_has_a_cap_of_its_own_and_a_follow_up_has_not(serve, kind):
    server = serve()
    graph = build(kind, None, token_budget=CAP)
    graph.invoke(LONG[kind], THREAD)
    with pytest.raises(InputError, match="too small to go on"):
        for _ in range(20):
            graph.update_state(THREAD, {"spent_on": overwrite({})})
            graph.invoke({"messages": [("user", "Why?")]}, THREAD)
    another = LONG[kind] | {"topic": "Buses?", "objective": "Land"}
    first, second = server.tokens, tokens(graph.invoke(another, THREAD)["usage"])
    assert CAP / 2 < first <= CAP and CAP / 2 < second <= CAP


def test_made_up_facts_about_the_model_are_not_believed(serve):
    server = serve()
    graph, refused = build("tasks", None, token_budget=CAP), ("max_tokens", "max_completion_tokens")
    for name in refused:
        quirk = {"kind": "quirk", "name": f"test-model {name}", "value": 1, "request": 1, "number": 0}
        with suppress(InputError):
            graph.invoke(Command(update={METER: quirk}), {"configurable": IN_THE_LOG | {"thread_id": "1"}})
    forge(graph, 1)
    assert server.requests and all(body.keys() & refused for body in server.requests)


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_an_honest_run_is_the_same_under_the_operators_cap_as_under_its_own(kind):
    given = LONG[kind] | ({"seed": 1} if kind == "panel" else {"parallel": 1})
    own = build(kind, Script().model).invoke(given | {"token_budget": CAP}, THREAD)
    graph = build(kind, Script().model, token_budget=CAP)
    result = graph.invoke(given, THREAD, interrupt_after="*")
    while graph.get_state(THREAD).next:  # each step is a request of its own, and reads the stored log
        result = graph.invoke(None, THREAD, interrupt_after="*")
    assert (result["usage"], result["answer"]) == (own["usage"], own["answer"])


def test_turns_are_counted_outside_the_state_and_a_follow_up_gets_more():
    script = Script()
    graph = build("panel", script.model, max_turns=3)
    graph.invoke(LONG["panel"], THREAD)
    forged = {"setup": {"base": 999}, "stop_reason": None}
    assert graph.invoke(Command(update=forged, goto="stop_check"), THREAD)["stop_reason"] == "max_turns"
    asked = next(state for state in graph.get_state_history(THREAD) if state.next == ("guest",))
    with pytest.raises(InputError, match="has reached max_turns 3"):
        graph.invoke(None, graph.update_state(asked.config, forged))
    assert len(script.of("speak")) == 3
    graph.invoke({"messages": [("user", "Why?")]}, THREAD)
    assert len(script.of("speak")) == 6


def test_a_forged_wave_keeps_to_the_caps_on_tasks():
    running, widths, lock = [], [], threading.Lock()

    def execute(call):
        with lock:
            running.append(call)
            widths.append(len(running))
        time.sleep(0.05)
        running.remove(call)

    script = Script(execute=execute)
    graph = build("tasks", script.model, max_tasks=7, parallel=2)
    with pytest.raises(InputError, match="has reached max_tasks 7"):
        forge(graph, 30)
    assert 0 < len(widths) <= 7 and max(widths) <= 2


def test_research_spends_from_the_panels_caps_and_renews_nothing(serve):
    server = serve(Script(respond={"points": [], "comment": "So.", "research": "What does it cost?"}))
    graph = build("panel", None, token_budget=9 * CAP, max_tasks=4, max_turns=1)
    result = graph.invoke(LONG["panel"] | {"research": 1, "min_turns": 1, "max_turns": 1}, THREAD)
    assert result["findings"] and tokens(result["usage"]) == server.tokens
    for _ in range(4):
        forged = FORGOTTEN | {"handover": {"research": "And the rent?"}}
        graph.invoke(Command(update=forged, goto="research"), THREAD, interrupt_after=["research"])
        graph.update_state(THREAD, None, as_node="brief")
    assert len(server.script.of("execute")) == 4 and server.tokens <= 9 * CAP


@pytest.mark.parametrize(
    ("kind", "update", "goto", "said"),
    [
        ("tasks", {"spent_on": {"x": {"calls": "many"}}}, "create", "at spent_on.x.calls"),
        ("tasks", {"spent_on": {"x": FORGOTTEN["setup"]["ceiling"] | {"input_tokens": -9}}}, "create", "below 0"),
        ("tasks", {"wave": [0]}, "store", "no task 0"),
        ("tasks", {"tasks": [{"title": "No id"}]}, "store", "KeyError"),
        ("tasks", {"setup": {"parallel": "wide"}}, "store", "at setup.parallel"),
        ("tasks", {"setup": "none"}, "store", "at the update"),
        ("tasks", {"log": overwrite({})}, "write", 'at the step "write"'),
        ("tasks", {"wave": [1]}, [Send("execute", {"task_id": 1})] * 400, "sent twice"),
        ("tasks", {}, Send("execute", {"task_id": 99}), "no branch"),
        ("tasks", {}, Send("execute", None), "cannot go to"),
        ("tasks", {}, "execute", "cannot go to"),
        ("tasks", {}, Send("plan", {"defaults": {}}), "cannot go to"),
        ("panel", {}, Send("guest", {}), "no branch"),
        ("panel", {}, Send("open", {"name": "Nobody"}), "no branch"),
        ("panel", {"transcript": 5}, "respond", "at the update"),
        ("panel", {"transcript": [{"text": "Hi"}]}, "respond", "at transcript.4.turn"),
        ("panel", {"messages": [5]}, "respond", "at the update"),
        ("panel", {}, "guest", "who is no guest"),
    ],
)  # fmt: skip
def test_nonsense_gets_one_line(kind, update, goto, said):
    graph = build(kind, Script().model)
    short = (
        {"topic": "Rents?", "max_turns": 1} if kind == "panel" else {"objective": "Launch", "max_tasks": 1}
    )
    graph.invoke(short, THREAD)
    with pytest.raises(InputError, match=said) as raised:
        graph.invoke(Command(update=update, goto=goto), THREAD)
    assert "\n" not in str(raised.value) and len(str(raised.value)) < 320


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_no_step_runs_before_there_is_a_run(kind):
    script = Script()
    graph = build(kind, script.model)
    for node in graph.nodes.keys() - {"__start__"}:
        with pytest.raises(InputError):
            graph.invoke(Command(goto=node), {"configurable": {"thread_id": node}})
    assert not script.calls


def test_an_error_in_the_callers_own_code_is_left_as_it_is():
    with pytest.raises(KeyError, match="mine"):
        build_panel(model=Script().model, selector=lambda *_: {}["mine"]).invoke({"topic": "Rents?"})


@pytest.mark.parametrize(
    "messages", [[("user", "x" * limits.MESSAGE_TEXT)] * 25, [("user", "Hi")] * (limits.MESSAGES + 1)]
)
def test_too_long_a_chat_is_refused_before_it_is_stored(messages):
    graph = build("tasks", Script().model)
    with pytest.raises(InputError, match="messages: at most 10,000 messages and 2,000,000 characters"):
        graph.invoke({"messages": messages}, THREAD)
    assert not [*graph.get_state_history(THREAD)]
    assert graph.invoke({"messages": [("user", "Launch")], "max_tasks": 1}, THREAD)["report"]


@pytest.fixture
def recalls():
    """Whether a run's task is shown what Ana has stored."""
    script = Script(execute=["The code is K-47."])
    graph = build("tasks", script.model, qdrant=QdrantClient(":memory:"))
    graph.invoke({"objective": "Launch", "memory": "notes", "max_tasks": 1}, as_user("ana", "ana's"))

    def run(user, **setup):
        forge(graph, 1, as_user(user, str(uuid4())), **setup)
        return "K-47" in script.of("execute")[-1].text

    run.anas = graph.get_state(as_user("ana", "ana's")).values["setup"]
    return run


def test_a_memory_opens_for_its_owner_alone(recalls):
    assert recalls("ana", memory="notes")
    assert not recalls("ben", memory="notes") and not recalls("ben", memory="'ana'/notes")
    assert not recalls("ben", memory="notes", key=recalls.anas["key"], run=recalls.anas["run"])
    for user, name in (("Ana", "notes"), ("anonymous", "'ana'/notes"), (None, "＇ANA＇/notes")):
        with pytest.raises(InputError, match=r"is taken|named like a user's"):
            recalls(user, memory=name)


def test_a_forged_run_stores_nothing_under_anothers_name():
    qdrant = QdrantClient(":memory:")
    forge(build("tasks", Script().model, qdrant=qdrant), 1, as_user("ben", "ben's"), run="ana's", key="hers")
    assert {point.payload["run"] for point in qdrant.scroll("convener_runs_256")[0]} == {"ben's"}


def test_a_full_memory_takes_no_more_and_says_so(monkeypatch, cli):
    monkeypatch.setattr(limits, "MEMORY_RESULTS", 3)
    result = build("tasks", Script().model).invoke(
        {"objective": "Launch", "memory": "notes", "max_tasks": 5}, THREAD
    )
    assert result["stop_reason"] == "max_tasks" and "is full at 3 results" in result["warnings"][0]
    assert cli("memory", "list", "--json").json[0]["results"] == 3


def test_an_update_cannot_be_passed_off_as_a_record(serve):
    """LangGraph stores any key of `Command.update` among a checkpoint's writes, as the meter and the journal do."""
    server = serve()
    graph = build("tasks", None, token_budget=CAP)
    graph.invoke(LONG["tasks"], THREAD)
    with suppress(InputError):
        graph.invoke(Command(update={METER: REFUND}), {"configurable": IN_THE_LOG | {"thread_id": "1"}})
    forged = FORGOTTEN | {JOURNAL: "no entry"}
    assert graph.invoke(Command(update=forged, goto="create"), THREAD)["stop_reason"] == "budget"
    assert server.tokens <= CAP
    assert all(
        state.config["configurable"]["checkpoint_ns"] == "" for state in graph.get_state_history(THREAD)
    )
