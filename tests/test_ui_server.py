"""`convener ui`, below the page: who gets in, and what a request may ask for."""

import gzip
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import httpx
import pytest
from convener.apps.web import forms, models, routes, uploads
from convener.apps.web.server import listening
from convener.runs import Options, Request, Run, all_runs, load, start
from convener.state import limits
from convener.state.errors import InputError
from convener.state.inputs import Caps

from scripted import Script
from scripted_server import Break, Refuse, Server

PANEL = {"topic": "Tea or coffee?", "guests": ["Barista"], "max_turns": 1}


@pytest.fixture
def connect():
    with ExitStack() as held:

        def client(**options):
            guard, _ = held.enter_context(listening(Options(**options)))
            home = f"http://127.0.0.1:{guard.port}{guard.home}"
            http = held.enter_context(httpx.Client(base_url=home, trust_env=False, timeout=60))
            http.get(guard.link(guard.token)).raise_for_status()
            http.guard = guard
            return http

        yield client


def begin(http, kind, given, key="one"):
    return http.post("/api/runs", json={"kind": kind, "input": given, "key": key})


def until(http, run_id, status):
    """The run's summary, once it has that status."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for event in http.get(f"/api/runs/{run_id}/events").json()["events"]:
            if event["event"] == "run" and event["status"] == status:
                return event
        time.sleep(0.2)
    pytest.fail(f"The run is never {status}")


def mistake(response):
    assert response.status_code == 400
    return " ".join(response.json()["mistakes"].values())


def test_every_route_refuses_no_token_another_host_and_another_origin(serve, connect):
    serve()
    http = connect()
    run_id = begin(http, "panel", PANEL).json()["id"]
    until(http, run_id, "finished")
    port, table = http.guard.port, http.guard.app.routes
    strangers = [
        {"Cookie": ""},
        {"Cookie": "convener=wrong"},
        {"Host": f"example.test:{port}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    assert len(table) > 10
    for route in table:
        path = route.path_format.format(id=run_id, file="main.js")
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
    first, second = (http.get(link, headers={"Cookie": ""}) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 403)
    assert http.guard.home not in f"{link} {second.headers} {second.text}"


@pytest.mark.parametrize("name", ["model", "base_url", "docs", "mcp", "web"])
def test_a_request_names_no_model_address_path_or_tool(serve, connect, name):
    serve()
    http = connect()
    for body in ({"input": PANEL | {name: "x"}}, {"input": PANEL, name: "x"}):
        refusal = http.post("/api/runs", json={"kind": "panel", **body})
        assert f'key "{name}"' in mistake(refusal)
    assert all_runs() == ([], [])


def test_an_upload_has_the_limits_of_docs_and_its_name_is_no_path(serve, connect, monkeypatch, tmp_path):
    serve()
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 1_000_000)
    monkeypatch.setattr(routes, "MOST_BYTES", 2_000_000)
    http = connect()
    for name, size, words in [
        ("a.txt", 1_000_001, "than 1 MB"),
        ("a.md", 0, "no text"),
        (".env", 9, "secret"),
    ]:
        assert words in http.post("/api/uploads", params={"name": name}, content=b"a" * size).json()["why"]
    assert "than 2 MB" in mistake(http.post("/api/uploads", content=b"a" * 2_000_001))
    assert (
        http.post("/api/uploads", params={"name": str(tmp_path / "a.md")}, content=b"Tea").json()[
            "characters"
        ]
        == 3
    )
    assert not (tmp_path / "a.md").exists()


def test_a_folder_is_sifted_as_docs_would_before_any_file_is_sent():
    paths = [
        "a.md",
        "b.log",
        "keep.log",
        "build/x/1.md",
        "build/2.md",
        "sub/id_rsa",
        "sub/c.md",
        ".git/d",
        "~$e.docx",
        "~$old/f.md",
        "sub/Thumbs.db",
    ]
    ignores = {"top/.gitignore": "*.log\n!keep.log\nbuild/", "top/sub/.gitignore": "/c.md"}
    sifted = uploads.sift(forms.Folder(paths=[f"top/{path}" for path in paths], ignores=ignores))
    assert sifted["wanted"] == ["top/a.md", "top/keep.log"]
    assert [*sifted["left_out"]] == ["top/b.log", "top/build", "top/sub/id_rsa", "top/sub/c.md"]
    with pytest.raises(InputError, match=r"top/\.gitignore cannot be used"):
        uploads.sift(forms.Folder(paths=["top/a.md"], ignores={"top/.gitignore": "!"}))


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        *(("max_cost", typed, 0.5) for typed in ["$0.50", "0,50", "0,500", ".5 USD", "0,5 $"]),
        *(("token_budget", typed, 50_000) for typed in ["50 000", "50\u202f000", "50,000", "50K", "0,05m"]),
        *(("max_cost", typed, None) for typed in ["1,000", "€5", "0", "nan"]),
        *(("token_budget", typed, None) for typed in ["50.000", "1,5", "5 5", "1,500k"]),
    ],
)
def test_a_number_is_read_as_people_type_it_unless_that_is_ambiguous(name, typed, read):
    right, mistakes = forms.checked(Caps, {name: typed})
    assert (right.get(name), [*mistakes]) == (read, [] if read else [name])


def choose(http, server, **more):
    return http.put(
        "/api/model", json={"provider": "server", "address": server.url, "model": "other", **more}
    )


def test_a_typed_key_goes_to_its_server_alone_and_is_never_stored_or_sent_back(
    serve, connect, cli, capfd, caplog
):
    def echo(call):
        return Refuse(403, f"No access for {call.body['key']}")

    first, typed = serve(Script(speak=[Refuse(401)])), "the-typed-key"
    os.environ["OPENAI_API_KEY"] = "the-shells-key"
    http = connect()
    replies = []
    http.event_hooks["response"] = [lambda response: replies.append(response.read())]
    with Server(Script(probe=[echo], speak=[echo])) as second, Server() as third:
        run_id = begin(http, "panel", PANEL).json()["id"]
        failed = until(http, run_id, "failed")
        assert "No access for ***" in mistake(choose(http, second, key=typed))
        choose(http, second, key=typed).raise_for_status()
        assert http.get("/api/model").json()["providers"]["server"]["has_key"]
        http.post(f"/api/runs/{run_id}/resume", json={"version": failed["version"]}).raise_for_status()
        assert "No access for ***" in until(http, run_id, "failed")["error"]
        for format in ("json", "md", "html"):
            http.get(f"/api/runs/{run_id}/export", params={"format": format, "record": ""}).raise_for_status()
        choose(http, second, model="another").raise_for_status()
        assert second.keys == {f"Bearer {typed}"}

        choose(http, third).raise_for_status()
        choose(http, first).raise_for_status()
        assert (third.keys, first.keys) == ({"Bearer none"}, {"Bearer the-shells-key"})
        printed = "".join(capfd.readouterr()) + caplog.text
        assert cli("resume", run_id).status == 0
        assert second.keys == {f"Bearer {typed}", "Bearer none"}
    files = load(run_id).run.folder.iterdir()
    stored = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files
    ]
    assert not any(
        b"the-typed" in data or b"the-shells" in data for data in [*replies, *stored, printed.encode()]
    )
    assert typed not in str(os.environ)


@pytest.mark.parametrize(
    ("choice", "field"),
    [
        ({"provider": "openai", "model": "gpt-4o-mini"}, "key"),  # the shell's is for another server
        ({"provider": "anthropic", "model": "claude", "key": "ключ"}, "key"),
        ({"provider": "server", "address": "file:///x", "model": "a"}, "address"),
        ({"provider": "server", "address": "http://127.0.0.1", "model": "local:/x"}, "model"),
    ],
)
def test_a_choice_of_model_that_cannot_work_is_refused_before_any_call(
    serve, connect, monkeypatch, choice, field
):
    serve()
    os.environ["OPENAI_API_KEY"] = "the-shells-key"
    monkeypatch.setattr(models, "_test", pytest.fail)
    assert [*connect().put("/api/model", json=choice).json()["mistakes"]] == [field]


def test_a_providers_key_goes_to_the_provider_whatever_addresses_the_environment_has(serve, monkeypatch):
    os.environ["ANTHROPIC_BASE_URL"] = serve().url
    monkeypatch.setattr(models, "_test", lambda options: None)
    choice = models.Choice(provider="anthropic", model="claude", key="the-typed-key")
    for run in (None, Run("panel", "", model="test-model", embeddings="local", base_url=serve().url)):
        endpoint = models.chosen(choice, Options(), Options()).settings(run).endpoint(None)
        assert (endpoint.url, endpoint.key) == ("https://api.anthropic.com", "the-typed-key")


def test_a_run_at_the_apps_own_cap_is_offered_nothing_that_it_cannot_have(serve, connect):
    serve()
    http = connect(caps=Caps(token_budget=7000))
    run_id = begin(http, "tasks", {"objective": "Plan it", "max_tasks": 40, "parallel": 1}).json()["id"]
    offer = until(http, run_id, "finished")["offer"]
    assert (offer["binding"], offer["raised"]) == ("token_budget", {})
    assert "start it again with a higher --token-budget" in offer["locked"]


def test_a_search_finds_states_answers_and_files_with_no_accents(serve, connect):
    serve(Script(brief="Go to Zürich.", speak=[None, Break("hang")]))
    http = connect()
    given = PANEL | {"topic": "Which café?", "documents": [{"name": "menu.md", "text": "Tea."}]}
    until(http, done := begin(http, "panel", given).json()["id"], "finished")
    stopped = begin(http, "panel", PANEL, "two").json()["id"]
    http.post(f"/api/runs/{stopped}/stop")
    for words, found in {"cafe": [done], "zurich menu": [done], "Stopped": [stopped], "bern": []}.items():
        assert [run["id"] for run in http.get("/api/runs", params={"q": words}).json()["runs"]] == found


def test_what_is_sent_twice_is_done_once(serve, connect):
    serve()
    http = connect()
    given = PANEL | {"guests": [{"name": "Me", "human": True}], "propose_guests": False}
    (run_id,) = {begin(http, "panel", given).json()["id"] for _ in range(2)}
    speech = {"version": until(http, run_id, "waiting")["version"], "say": "Tea."}
    assert http.post(f"/api/runs/{run_id}/resume", json=speech).status_code == 200
    until(http, run_id, "finished")
    assert "moved on" in mistake(http.post(f"/api/runs/{run_id}/resume", json=speech))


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
        assert load(summary["id"]).state.setup.token_budget == 90_000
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
    assert "another process" in mistake(refusal) and "began" not in summary
    released.set()
    assert "Do it." in until(http, job.run.id, "finished")["answer"]["html"]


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


@pytest.mark.server
@pytest.mark.kill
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
