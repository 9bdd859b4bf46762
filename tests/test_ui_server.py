"""`convener ui`, below the page: who gets in, and what a request may ask for."""

import json
import re
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx
import pytest
from convener.apps.web.server import listening
from convener.runs import Options, Request, all_runs, load, start
from convener.state import limits
from convener.state.inputs import Caps

from scripted import Script
from scripted_server import Break

PANEL = {"topic": "Tea or coffee?", "guests": ["Barista"], "max_turns": 1}


@pytest.fixture
def connect():
    with ExitStack() as held:

        def client(**options):
            guard, _ = held.enter_context(listening(Options(**options)))
            http = held.enter_context(
                httpx.Client(base_url=f"http://127.0.0.1:{guard.port}", trust_env=False, timeout=60)
            )
            http.get(guard.link(guard.token)).raise_for_status()
            http.guard = guard
            return http

        yield client


def begin(http, kind, given, key="one"):
    return http.post("/api/runs", json={"kind": kind, "input": given, "key": key})


def until(http, run_id, status):
    """The run's summary, once it has that status."""
    with http.stream("GET", f"/api/runs/{run_id}/events") as stream:
        batches = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))
        return next(e for batch in batches for e in batch if e["event"] == "run" and e["status"] == status)


def test_every_route_refuses_no_token_another_host_and_another_origin(serve, connect):
    serve()
    http = connect()
    run_id = begin(http, "panel", PANEL).json()["id"]
    until(http, run_id, "finished")
    port, routes = http.guard.port, http.guard.app.routes
    strangers = [
        {"Cookie": ""},
        {"Cookie": f"convener-{port}=wrong"},
        {"Host": f"example.test:{port}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    assert len(routes) > 10
    for route in routes:
        path = route.path.format(id=run_id, file="main.js")
        for method in route.methods:
            for headers in strangers:
                assert http.request(method, path, headers=headers).status_code == 403, (method, path, headers)
            for headers in strangers[2:-1]:
                assert (
                    http.request(
                        method, path, headers=headers, params={"token": http.guard.token}
                    ).status_code
                    == 403
                )
    assert load(run_id).run.status == "finished"
    assert "default-src 'none'" in http.get("/").headers["Content-Security-Policy"]


def test_the_link_given_to_a_browser_works_once(serve, connect):
    serve()
    http = connect()
    link = http.guard.link(http.guard.ticket())
    assert [http.get(link, headers={"Cookie": ""}).status_code for _ in range(2)] == [200, 403]


@pytest.mark.parametrize("name", ["model", "base_url", "docs", "mcp", "web"])
def test_a_request_names_no_model_address_path_or_tool(serve, connect, name):
    serve()
    http = connect()
    for body in ({"input": PANEL | {name: "x"}}, {"input": PANEL, name: "x"}):
        refusal = http.post("/api/runs", json={"kind": "panel", **body})
        assert (refusal.status_code, f'key "{name}"' in refusal.json()["error"]) == (400, True)
    assert all_runs() == ([], [])


def test_an_upload_has_the_limits_of_docs_and_its_name_is_no_path(serve, connect, monkeypatch, tmp_path):
    serve()
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "DOCUMENT_FILE_BYTES", 2_000_000)
    http = connect()
    for name, size, words in [
        ("a.txt", 1_000_001, "than 1 MB"),
        ("a.pdf", 2_000_001, "than 2 MB"),
        ("a.md", 0, "a.md"),
    ]:
        assert words in http.post("/api/uploads", params={"name": name}, content=b"a" * size).json()["error"]
    assert (
        http.post("/api/uploads", params={"name": str(tmp_path / "a.md")}, content=b"Tea").json()[
            "characters"
        ]
        == 3
    )
    assert not (tmp_path / "a.md").exists()


def test_what_is_sent_twice_is_done_once(serve, connect):
    serve()
    http = connect()
    given = PANEL | {"guests": [{"name": "Me", "human": True}]}
    (run_id,) = {begin(http, "panel", given).json()["id"] for _ in range(2)}
    speech = {"version": until(http, run_id, "waiting")["version"], "say": "Tea."}
    assert http.post(f"/api/runs/{run_id}/resume", json=speech).status_code == 200
    until(http, run_id, "finished")
    assert "moved on" in http.post(f"/api/runs/{run_id}/resume", json=speech).json()["error"]


def test_the_operators_caps_hold_and_each_kind_of_run_gets_its_own_roles(serve, connect):
    script = Script()
    serve(script, models=["usual", "chair", "mine", "planner"])
    http = connect(
        models={"director": "chair", "barista": "mine", "planner": "planner"}, caps=Caps(token_budget=90_000)
    )
    for kind, given in [("panel", PANEL), ("tasks", {"objective": "Plan it", "max_tasks": 1})]:
        summary = until(
            http, begin(http, kind, given | {"token_budget": 10**9}, kind).json()["id"], "finished"
        )
        assert summary["caps"]["token_budget"] == 90_000
    assert [script.of(kind)[0].body["model"] for kind in ("close", "speak", "plan")] == [
        "chair",
        "mine",
        "planner",
    ]


def test_a_run_that_another_program_drives_can_be_watched_but_not_resumed(serve, connect):
    released = threading.Event()
    serve(Script(speak=lambda call: released.wait(60) and None))
    http, job = connect(), start(Request("panel", PANEL), Options())
    summary = until(http, job.run.id, "running")
    refusal = http.post(f"/api/runs/{job.run.id}/resume", json={"version": summary["version"]})
    assert "another process" in refusal.json()["error"] and "stoppable" not in summary
    released.set()
    assert until(http, job.run.id, "finished")["answer"]["text"] == job.wait().answer


@pytest.mark.parametrize(
    ("place", "marked"),
    [
        ({"document": "a.md", "line": 30, "quote": "same words"}, ("Line 29.\n", "same  words")),
        ({"document": "a.md", "line": 3, "last": 4}, ("Line 2.\n", "Line 3.\nLine 4.")),
        ({"document": "b.pdf", "page": 2, "quote": "two lines"}, ("On ", "two\nlines")),
    ],
)
def test_a_passage_is_marked_at_the_place_that_is_cited(serve, connect, place, marked):
    serve()
    lines = ["same  words" if number in (26, 30) else f"Line {number}." for number in range(1, 60)]
    pages = [
        {"name": "b.pdf", "page": page, "text": text}
        for page, text in [(1, "two lines"), (2, "On two\nlines.")]
    ]
    http = connect()
    run_id = begin(
        http, "panel", PANEL | {"documents": [{"name": "a.md", "text": "\n".join(lines)}, *pages]}
    ).json()["id"]
    until(http, run_id, "finished")
    found = http.post(f"/api/runs/{run_id}/passage", json=place).json()
    assert (found["before"][-len(marked[0]) :], found["marked"]) == marked


def test_a_job_keeps_only_the_latest_of_each_draft(serve, monkeypatch):
    monkeypatch.setattr("convener.services.llm.model.DRAFT_SECONDS", -1)
    serve(words_a_chunk=1)
    job = start(Request("panel", PANEL | {"max_turns": 4, "min_turns": 4}), Options())
    job.wait()
    events, emitted = job.since(0)
    assert [event["speaker"] for event in events if event["event"] == "draft"].count("Barista") == 1
    assert [event["turn"] for event in events if event["event"] == "turn"] == job.wait().state.transcript
    assert emitted > len(events)


def test_the_command_prints_its_link_and_a_signal_leaves_the_run_to_be_resumed(serve, cli):
    reached = threading.Event()

    def hang(call):
        reached.set()
        return Break("hang")

    serve(Script(speak=[hang]))
    command = [sys.executable, "-m", "convener.apps.cli", "ui", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as app:
        try:
            home, port, token = re.fullmatch(
                r"(http://127.0.0.1:(\d+))/\?token=(\S{20,})\n", app.stdout.readline()
            ).groups()
            with httpx.Client(base_url=home, params={"token": token}, trust_env=False, timeout=60) as http:
                run_id = begin(http, "panel", PANEL).json()["id"]
            taken = cli("ui", "--port", port)
            assert (taken.status, "Give another --port" in taken.err) == (2, True)
            assert reached.wait(60)
        finally:
            app.send_signal(signal.SIGINT)
        assert f"convener resume {run_id}" in app.communicate(timeout=30)[1]
    assert cli("resume", run_id).status == 0
