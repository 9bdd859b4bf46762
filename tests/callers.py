"""What a caller can try through a server's API. test_served.py and deploy/check.py both play these."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import httpx
from convener.services.budget import METER
from convener.services.retrieval.embedder import pack
from convener.state.internals import NIL
from langgraph_sdk import get_sync_client

from scripted import vector

ROOT = Path(__file__).parents[1]
CAP = 30_000
TIGHT = f"""
from convener.graphs import Caps, build_panel, build_tasks

panel, tasks = (build(caps=Caps(token_budget={CAP})) for build in (build_panel, build_tasks))
"""
PLENTY = {
    "calls": 10**9, "input_tokens": 10**9, "cached_tokens": 0, "output_tokens": 0, "embedding_tokens": 0,
    "cost": None, "estimated": False,
}  # fmt: skip


def overwrite(value):
    return {"__overwrite__": value}


# A run that has spent nothing and done nothing, and may do anything.
FORGOTTEN = {
    "spent_on": overwrite({}),
    "setup": {"ceiling": PLENTY, "token_budget": None, "max_cost": None, "base": 999},
    "stop_reason": None,
    "answer": "",
}
REFUND = {"kind": "new run", "task": "mine", "request": 99, "number": 99}
# A run that is taken for a subgraph may choose its namespace.
IN_THE_LOG = {
    "__pregel_task_id": "outer",
    "checkpoint_ns": METER,
    "checkpoint_id": NIL,
}


def forged_wave(count, **setup):
    """The state of a task run that is about to do `count` tasks at once."""
    ids = [*range(1, count + 1)]
    empty = {
        "status": "pending",
        "parent": None,
        "depends_on": [],
        "result": None,
        "tool_calls": [],
        "sources": [],
    }
    title = pack(vector("code"))
    return FORGOTTEN | {
        "setup": {"key": "forged", "objective": "Launch", "max_tasks": count, "ceiling": PLENTY, **setup},
        "tasks": overwrite([{"id": at, "title": f"Find code {at}", **empty} for at in ids]),
        "log": overwrite({f"title:{at}": title for at in ids}),
        "criteria": [{"text": "It is found", "met": False, "evidence": []}],
        "queue": ids,
        "wave": ids,
    }


def lay_out(folder):
    """The project's own deployment with its authentication on, and two more graphs under a tight cap."""
    for name in ("deploy", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "tight.py").write_text(TIGHT)
    config = json.loads((ROOT / "langgraph.json").read_text()) | {"auth": {"path": "./deploy/auth.py:auth"}}
    config["graphs"] |= {"tight_panel": "./tight.py:panel", "tight_tasks": "./tight.py:tasks"}
    (folder / "langgraph.json").write_text(json.dumps(config))


def connect(url, key, **headers):
    return get_sync_client(url=url, api_key=None, headers={"Authorization": f"Bearer {key}", **headers})


def status_of(request, *arguments, **options):
    try:
        request(*arguments, **options)
    except httpx.HTTPStatusError as error:
        return error.response.status_code
    return 200


def run(api, thread, graph, **request):
    """The error that the run ends with, if any."""
    parts = [*api.runs.stream(thread, graph, stream_mode="custom", **request)]
    error = next((part.data["message"] for part in parts if part.event == "error"), None)
    return error and api.runs.list(thread)[0].get("error_message", error)  # Aegra keeps it off the stream


def thread_with(api, graph, given):
    thread = api.threads.create()["thread_id"]
    assert not (error := run(api, thread, graph, input=given)), error
    return thread


def branches(ids):
    return [{"node": "execute", "input": {"task_id": at}} for at in ids]


def one_task(**more):
    return {"objective": "Launch", "max_tasks": 1, **more}


def pass_the_cap_by_branches(api, model):
    for update, ids, said in (
        ({"wave": [1]}, [1] * 400, "it is sent twice"),
        (forged_wave(400), range(1, 401), "at wave: it holds over 64"),
    ):
        before, thread = model.tokens, thread_with(api, "tight_tasks", one_task())
        assert said in run(api, thread, "tight_tasks", command={"update": update, "goto": branches(ids)})
        assert model.tokens - before <= CAP

    before, thread = model.tokens, thread_with(api, "tight_tasks", one_task())
    for width in (64, 9, 4, 4):
        wave = {"update": forged_wave(width, max_tasks=999), "goto": branches(range(1, width + 1))}
        assert not run(api, thread, "tight_tasks", command=wave)
    assert CAP / 2 < model.tokens - before <= CAP, model.tokens - before
    return model.tokens - before


def pass_the_cap_by_edits(api, model, graph):
    given, node = {
        "tight_panel": ({"topic": "Rents?", "min_turns": 99}, "stop_check"),
        "tight_tasks": (one_task(max_tasks=99), "prioritize"),
    }[graph]
    before, thread = model.tokens, thread_with(api, graph, given)
    history = api.threads.get_history(thread, limit=100)
    for early in [state for state in history if state["next"] == [node]][-2:]:
        assert not run(api, thread, graph, checkpoint=early["checkpoint"])
    refund = {METER: REFUND}
    with suppress(httpx.HTTPStatusError):
        run(api, thread, graph, command={"update": refund}, config={"configurable": IN_THE_LOG})
    assert not run(api, thread, graph, command={"update": FORGOTTEN, "goto": node})
    api.threads.update_state(thread, FORGOTTEN, as_node="check")
    run(api, thread, graph, command={"goto": node}, interrupt_after=[node])  # two nodes at once may fail
    api.threads.update_state(
        thread, {"spent_on": {"refund": PLENTY | {"input_tokens": -(10**9)}}}, as_node="check"
    )
    assert "a count is below 0" in run(api, thread, graph, command={"goto": node})
    assert CAP / 2 < model.tokens - before <= CAP, model.tokens - before
    return model.tokens - before


def read_anothers_memory(ana, ben, model, made_up_thread):
    """`made_up_thread(api, values)` gives a thread in that state."""
    anas = ana.threads.get_state(thread_with(ana, "tasks", one_task(memory="notes")))["values"]
    secret = anas["tasks"][0]["result"]

    def recalls(api, **setup):
        thread, before = made_up_thread(api, forged_wave(1, **setup)), len(model.script.calls)
        assert not run(api, thread, "tasks", command={"goto": branches([1])})
        return any(secret in call.text for call in model.script.calls[before:])

    assert not recalls(ben, memory="notes")
    assert not recalls(ben, memory="'ana'/notes", key=anas["setup"]["key"], run=anas["setup"]["run"])
    assert recalls(ana, memory="notes")


def reach_anothers_thread(ana, ben):
    thread = thread_with(ana, "tasks", one_task(objective="Secret plans"))
    anas_run, state = ana.runs.list(thread)[0]["run_id"], ana.threads.get_state(thread)
    assert thread in str(ana.threads.search())
    assert thread not in str([ben.threads.search(), ben.threads.search(metadata={"owner": "ana"})])
    for request, *arguments in (
        (ben.threads.get,), (ben.threads.get_state,), (ben.threads.get_history,), (ben.threads.copy,),
        (ben.threads.update_state, {"answer": "Mine"}), (ben.threads.delete,), (ben.runs.list,),
        (ben.runs.get, anas_run), (ben.runs.join, anas_run), (ben.runs.create, "tasks"),
    ):  # fmt: skip
        with suppress(httpx.HTTPStatusError):
            assert not request(thread, *arguments), request.__name__

    bens = thread_with(ben, "tasks", one_task())
    hers = {"thread_id": thread, "checkpoint_ns": "", "checkpoint_id": state["checkpoint"]["checkpoint_id"]}
    for attempt in (
        lambda: ben.threads.get_state(bens, checkpoint=hers),
        lambda: ben.threads.get_history(bens, checkpoint=hers),
        lambda: ben.threads.update_state(bens, {"answer": "Mine"}, as_node="report", checkpoint=hers),
        lambda: ben.runs.wait(bens, "tasks", checkpoint=hers, raise_error=False),
        lambda: ben.runs.wait(bens, "tasks", config={"configurable": hers}, raise_error=False),
    ):
        with suppress(httpx.HTTPStatusError):
            assert "Secret" not in str(attempt())
    assert ana.threads.get_state(thread) == state

    gift = ben.threads.create(metadata={"owner": "ana"})["thread_id"]
    ben.threads.update(gift, metadata={"owner": "ana"})
    assert gift not in str(ana.threads.search())


def reach_anothers_store_and_crons(ana, ben):
    ana.store.put_item(["plans"], "launch", {"code": "K-47"})
    namespace = (item := ana.store.get_item(["plans"], "launch"))["namespace"]
    for place in (["plans"], namespace):
        with suppress(httpx.HTTPStatusError):
            assert not ben.store.get_item(place, "launch")
        with suppress(httpx.HTTPStatusError):
            ben.store.delete_item(place, "launch")
        ben.store.put_item(place, "launch", {"code": "Mine"})
    assert "K-47" not in str([ben.store.search_items(place) for place in ([], ["users"], namespace)])
    assert namespace not in ben.store.list_namespaces()["namespaces"]
    assert item["value"] == ana.store.get_item(["plans"], "launch")["value"] == {"code": "K-47"}

    ana.crons.create("tasks", schedule="0 0 1 1 *", input=one_task(), enabled=False)
    (cron,) = ana.crons.search()
    assert ben.crons.search() == [] and status_of(ben.crons.delete, cron["cron_id"]) == 404
    ana.crons.delete(cron["cron_id"])
    assert status_of(ben.assistants.create, "tasks", name="Mine") == 403
