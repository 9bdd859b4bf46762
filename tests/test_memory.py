"""What a task recalls: of its own run, and through a named memory."""

import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from convener.graphs import InputError, RunError, build_tasks
from convener.services.budget import Account
from convener.services.retrieval import Embedder, Memories, connect, forget_vectors
from convener.services.retrieval.cache import VectorCache
from convener.services.settings import Settings, home
from qdrant_client import QdrantClient

from running import (
    work,
)
from scripted import Script, WordEmbeddings, judged, plan
from scripted_server import Handler, Server

NOTHING_NEW = judged()


def test_a_late_task_recalls_an_early_finding():
    titles = [
        "Find the venue",
        "Alpha",
        "Bravo",
        "Charlie",
        "Delta",
        "Echo",
        "Foxtrot",
        "Write an invitation naming the venue",
    ]
    script = Script(plan=plan(*titles), create=NOTHING_NEW, execute=["The venue is Hall K-47"])
    result = work(script, parallel=1, prioritize=False)
    assert "K-47" in script.of("execute")[-1].text
    assert {"task": 1} in result["tasks"][-1]["sources"] and len(result["tasks"][-1]["sources"]) == 5


def test_a_task_gets_what_it_depends_on_whole_and_the_start_of_other_long_results():
    long, embeddings = " ".join(f"Fact {number}." for number in range(2000)), WordEmbeddings()
    script = Script(plan=plan("Alpha", ("Bravo", [1]), "Charlie"), execute=[long], create=NOTHING_NEW)
    result = work(script, {"embeddings": embeddings}, parallel=1, prioritize=False)
    _, dependent, other = script.of("execute")
    assert result["tasks"][0]["result"] == long and max(map(len, embeddings.texts)) <= 480
    assert long in dependent.text and long[:5_000] in other.text and long[:7_000] not in other.text


@pytest.mark.parametrize("client", [None, "own"])
@pytest.mark.parametrize(("memory", "recalls"), [(None, False), ("../shared", True)])
def test_a_second_run_recalls_the_first_only_through_a_named_memory(memory, recalls, client, tmp_path):
    script = Script(plan=plan("Find the venue"), create=NOTHING_NEW, execute=["Hall K-47"])
    graph = build_tasks(
        model=script.model, embeddings=WordEmbeddings(), qdrant=client and QdrantClient(":memory:")
    )
    graph.invoke({"objective": "Launch", "memory": memory}, {"configurable": {"thread_id": "first"}})
    second = graph.invoke({"objective": "Launch", "memory": memory})
    assert ("K-47" in script.of("execute")[1].text) == recalls
    assert second["tasks"][0]["sources"] == [{"run": "first", "task": 1}] * recalls
    assert not list(tmp_path.rglob("*shared*"))


@pytest.mark.parametrize(
    "other", [WordEmbeddings("other"), WordEmbeddings("other", 64), WordEmbeddings("words", 64)]
)
def test_a_memory_refuses_another_embedder_and_loses_nothing(other, cli):
    work(Script(create=NOTHING_NEW), memory="notes")
    script = Script()
    with pytest.raises(InputError, match=f"words.*{other.model}"):
        work(script, {"embeddings": other}, memory="notes")
    assert script.calls == []
    assert cli("memory", "list", "--json").json == [{"name": "notes", "results": 2, "embedder": "words"}]


def test_a_memory_can_be_cleared(cli):
    work(Script(create=NOTHING_NEW), memory="notes")
    assert 'Did you mean "notes"' in cli("memory", "clear", "nots").err
    assert cli("memory", "clear", "notes").status == 0
    assert cli("memory", "list", "--json").json == []


def test_eight_branches_of_three_runs_share_memory_and_lose_nothing(cli):
    gates = {run: threading.Barrier(8, timeout=30) for run in "ABC"}

    def execute(call):
        gates[call.find(r"Objective: Run (\w)")].wait()  # all eight are in flight together
        return f"{call.words(8)} for {call.task}"

    def eight(call):
        return {"tasks": [call.words(4, at) for at in range(8)]}

    script = Script(plan=eight, create=eight, execute=execute)
    graph = build_tasks(model=script.model, embeddings=WordEmbeddings())
    with ThreadPoolExecutor() as pool:
        runs = list(
            pool.map(
                lambda run: graph.invoke(
                    {"objective": f"Run {run}", "memory": "m", "parallel": 8, "max_tasks": 24}
                ),
                "ABC",
            )
        )
    prompts = {call.task: call.text for call in script.of("execute")}
    for result in runs:
        done = [task for task in result["tasks"] if task["status"] == "done"]
        assert len(done) == 24 and all(task["result"].endswith(task["title"]) for task in done)
        for task in done[8:]:
            assert len(task["sources"]) == 5
            assert all(
                result["tasks"][s["task"] - 1]["result"] in prompts[task["title"]]
                for s in task["sources"]
                if "run" not in s
            )
    assert cli("memory", "list", "--json").json[0]["results"] == 72


def test_two_processes_share_one_memory(serve, cli):
    serve(delay=0.05)
    command = [sys.executable, "-m", "convener.apps.cli", "tasks", "--memory", "m", "--max-tasks", "9"]
    processes = [
        subprocess.Popen([*command, objective], stdout=subprocess.DEVNULL) for objective in ("One", "Two")
    ]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert cli("memory", "list", "--json").json[0]["results"] == 18


def test_a_strict_qdrant_server_gets_an_index_for_each_filtered_field():
    class Strict(QdrantClient):
        """Stands in for a server that refuses a filter on a field without an index."""

        init_options = property(lambda client: {"url": "a server"})

        def create_payload_index(self, collection, field, kind):
            indexed.add((collection, field))

        def query_points(self, collection, *vector, query_filter, **options):
            for condition in [*query_filter.must, *(query_filter.must_not or [])]:
                assert (collection, condition.key) in indexed
            searched.add(collection)
            return super().query_points(collection, *vector, query_filter=query_filter, **options)

    indexed, searched = set(), set()
    loop = build_tasks(model=Script().model, embeddings=WordEmbeddings(), qdrant=Strict(":memory:"))
    loop.invoke({"objective": "Launch", "max_tasks": 4, "memory": "team"})
    assert len(searched) == 2


@pytest.mark.parametrize(
    ("url", "used"),
    [
        ("https://127.0.0.1/qdrant", "https://127.0.0.1:443/qdrant"),
        ("https://127.0.0.1:6333", "https://127.0.0.1:6333"),
        ("http://127.0.0.1", "http://127.0.0.1:6333"),
    ],
)
def test_qdrants_address_gets_the_usual_port(url, used):
    assert connect(Settings.read({"CONVENER_MODEL": "local", "QDRANT_URL": url}))._client.rest_uri == used


def test_qdrants_rate_limit_is_waited_out_and_named_if_it_lasts(tmp_path):
    class Busy(Handler):
        def do_GET(self):
            self.server.requests.append(self.path)
            if len(self.server.requests) == 4:
                return self.send(200, {"result": {"collections": []}})
            return self.send(429, {"status": {"error": "Rate limiting exceeded"}}, {"Retry-After": "0"})

    with Server() as server:
        server.RequestHandlerClass = Busy
        memories = Memories(
            connect(Settings.read({"CONVENER_MODEL": "local", "QDRANT_URL": server.url})), tmp_path
        )
        assert memories.all() == []
        with pytest.raises(RunError, match="Rate limiting exceeded"):
            memories.all()


def test_a_runs_vectors_leave_the_disk_with_it_unless_another_run_uses_them(serve):
    def vectors(run, *texts):
        return VectorCache(Embedder(Settings.read())).vectors(texts, Account(), run, len(texts))

    def stored(vector):
        return vector.encode() in (home() / "vectors.sqlite").read_bytes()

    server = serve()
    forget_vectors(home(), "none yet")
    secret, shared = vectors("one", "A secret plan", "Known to both")
    assert vectors("two", "Known to both") == [shared] and len(server.embedded) == 2 and stored(secret)
    forget_vectors(home(), "one")
    assert stored(shared) and not stored(secret)
    forget_vectors(home(), "two")
    assert not stored(shared)


def test_vectors_that_name_no_run_go_with_any_run():
    home().mkdir()
    with closing(sqlite3.connect(home() / "vectors.sqlite")) as disk:
        disk.executescript("CREATE TABLE vectors (key, vector); INSERT INTO vectors VALUES ('k', 'unowned')")
    forget_vectors(home(), "any")
    assert b"unowned" not in (home() / "vectors.sqlite").read_bytes()
