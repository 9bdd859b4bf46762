import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from convener import runs
from convener.graphs import Caps, InputError, build_panel
from convener.state.usage import tokens
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

import child
from scripted import Script
from scripted_server import Break, Refuse

COMMANDS = {
    "panel": ["panel", "Rents", "--guest", "Ana", "--guest", "Ben", "--guest", "Cy", "--max-turns", 4, "--seed", 1],
    "tasks": ["tasks", "Launch", "--max-tasks", 10, "--parallel", 3],
}  # fmt: skip
STEPS = {  # of a run that is killed, and how many of each one's calls may be under way at once
    "panel": {
        "sharpen": 1,
        "open": 3,
        "frame": 1,
        "execute": 3,
        "speak": 1,
        "brief": 1,
        "verify": 1,
        "mend": 1,
    },
    "tasks": {"plan": 1, "execute": 3, "create": 1, "report": 1, "verify": 1, "mend": 1},
}
posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


def substance(document):
    return {key: value for key, value in document.items() if key != "run" and "usage" not in key}


def every_step():
    """The director orders research, and the answer has a wrong figure, which is mended."""
    wrong, right = (f"Rents rose by {rise} euros [rents.md, line 1]." for rise in (90, 40))
    return Script(
        respond=lambda call: {"comment": f"{call.words(9)}.", "research": "By how much?"} if "review" in call.text else None,
        verify={"verdicts": [{"claim": 1, "verdict": "supported", "quotes": ["Rents rose by 40 euros."]}]},
        brief=wrong, report=wrong, mend=right,
    )  # fmt: skip


@posix
@pytest.mark.parametrize("kind", COMMANDS)
@pytest.mark.kill
def test_a_run_killed_at_any_moment_loses_and_doubles_nothing(serve, cli, kind):
    Path("rents.md").write_text("Rents rose by 40 euros.")
    command = [*COMMANDS[kind], "--docs", "rents.md", *["--research", 1] * (kind == "panel")]
    steps, calls = STEPS[kind], serve(every_step()).script.calls
    reference, dice = cli(*command, "--json").json, random.Random(kind)
    assert [claim["status"] for claim in reference["claims"]] == ["supported"] and "40" in reference["answer"]
    assert kind == "tasks" or (reference["findings"] and reference["openings"] and reference["points"])
    numbers = range(1, len(calls) + 1)
    in_each_step = [dice.choice([n for n in numbers if calls[n - 1].kind == step]) for step in steps]
    for at_request in [*in_each_step, *dice.sample(numbers, 4)]:
        reached, server = threading.Event(), serve(every_step(), delay=0.005)
        server.gate = lambda body, s=server, at=at_request, flag=reached: len(s.requests) >= at and flag.set()
        os.environ["OPENAI_API_KEY"] = "first-process"
        process = child.start(*command)
        assert reached.wait(60)
        time.sleep(dice.uniform(0, 0.03))
        process.kill()
        process.join()
        os.environ["OPENAI_API_KEY"] = "second-process"
        assert cli("runs", "--json").json[0]["status"] in ("interrupted", "finished")

        resumed = cli("resume", "last", "--json").json
        assert substance(resumed) == substance(reference)
        assert server.tokens <= tokens(resumed["usage"])  # a call that the kill left unsettled counts in full
        before = [call for call in server.script.calls if call.body["key"] == "first-process"]
        again = Counter(call.text for call in server.script.calls) - Counter(call.text for call in calls)
        at_once = steps.get(before[-1].kind, 1)
        assert again <= Counter(call.text for call in before[-at_once:])
        # A kill between a call's bill and its reply being saved leaves an exact count, with that call twice.
        assert resumed["usage"]["estimated"] or resumed["usage"]["calls"] == len(calls) + again.total()


@posix
@pytest.mark.kill
def test_ctrl_c_stops_a_blocked_call_and_prints_how_to_go_on(serve, cli):
    blocked = threading.Event()
    serve(Script(speak=[None, lambda call: blocked.set() or Break("hang")]))
    command = [sys.executable, "-m", "convener.apps.cli", *map(str, COMMANDS["panel"]), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert blocked.wait(60)

    assert cli("runs", "--json").json[0]["status"] == "running"
    for refused in (cli("resume", "last"), cli("delete", "last")):
        assert refused.status == 2 and "another process" in refused.err

    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=30)  # the server would hang for 60 s
    document = json.loads(out)
    assert (process.returncode, document["status"], len(document["transcript"])) == (130, "interrupted", 4)
    assert f"convener resume {document['run']}" in err and "Traceback" not in err
    assert document["usage"]["estimated"]  # the call that was given up may still be billed
    assert cli("resume", document["run"][:4], "--json").json["transcript"][:4] == document["transcript"]


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_saved_run_is_listed_shown_exported_and_deleted(serve, cli, tmp_path, kind):
    server = serve()
    live = cli(*COMMANDS[kind])
    calls, document = len(server.requests), cli("show", "last", "--json").json
    assert cli("export", "last", "--format", "json").json == document == cli("resume", "last", "--json").json
    assert Counter(live.out.splitlines()) - Counter(cli("show", "last").out.splitlines()) == Counter(
        line for line in live.out.splitlines() if line.startswith(("Model:", "Expected:"))
    )
    assert document["run"] in cli("runs").out and len(server.requests) == calls
    if os.name == "posix":
        assert not [path for path in tmp_path.glob("home/**/*") if path.stat().st_mode & 0o077]
    assert cli("delete", "last").status == 0
    assert not list(tmp_path.glob("home/runs/*")) and cli("show", document["run"]).status == 2


@pytest.mark.parametrize(
    ("kind", "flag", "key"), [("panel", "--max-turns", "transcript"), ("tasks", "--max-tasks", "tasks")]
)
def test_a_higher_cap_continues_a_run_that_a_cap_ended(serve, cli, kind, flag, key):
    server = serve()
    first = cli(*COMMANDS[kind], *["--stop-probability", 0] * (kind == "panel"), "--json").json
    assert "above that" in cli("resume", "last", flag, 2).err
    assert cli("show", "last", "--json").json == first
    second = cli("resume", "last", flag, 12, "--json").json
    assert second[key][:4] == first[key][:4]
    assert len(server.script.of("speak") + server.script.of("execute")) == 12


@pytest.mark.parametrize("failing", ["sharpen", "speak"])
def test_a_cap_can_change_on_a_run_that_is_not_finished(serve, cli, failing):
    server = serve(Script(**{failing: [Refuse(401), Refuse(401)] if failing == "speak" else [Refuse(401)]}))
    assert cli(*COMMANDS["panel"], "--stop-probability", 0).status == 1
    if failing == "speak":
        assert cli("resume", "last", "--max-turns", 9).status == 1
    result = cli("resume", "last", "--max-turns", 6, "--json").json
    assert sum(turn["kind"] == "guest" for turn in result["transcript"]) == 6
    assert result["usage"]["calls"] == len(server.served)


def test_a_run_is_resumed_on_its_own_model_unless_a_flag_names_another(serve, cli):
    own = serve(Script(speak=[Refuse(401), None, Refuse(401)]))
    cli(*COMMANDS["panel"])
    other = serve(models=["other"])
    assert (cli("resume", "last", "--json").json["model"], other.requests) == ("test-model", [])
    assert (
        cli("resume", "last", "--base-url", other.url, "--model", "other", "--json").json["model"] == "other"
    )
    assert len(own.script.of("speak")) == 3 == len(other.script.of("speak"))


def test_a_password_in_the_url_is_used_but_never_stored(serve, cli, tmp_path):
    server = serve(Script(speak=[Refuse(401)]))
    os.environ["OPENAI_BASE_URL"] = server.url.replace("//", "//me:hunter22@")
    outcomes = [cli(*COMMANDS["panel"]), cli("resume", "last")]
    assert [outcome.status for outcome in outcomes] == [1, 0] and len(server.keys) == 1
    assert "hunter22" not in str(outcomes)
    assert not any(b"hunter22" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_newer_format_is_refused_and_a_damaged_run_is_named(serve, cli, tmp_path):
    serve()
    folder = tmp_path / "home/runs" / cli(*COMMANDS["panel"], "--json").json["run"]
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"format": 4}))
    for command in ("show", "resume", "delete"):
        outcome = cli(command, folder.name)
        assert outcome.status == 2 and "Upgrade" in outcome.err
    (folder / "run.json").write_text(json.dumps(record))
    (folder / "checkpoints.sqlite").write_bytes(b"nonsense" * 1000)
    assert "is damaged" in cli("show", "last").err


def panel(**more):
    return runs.Request("panel", {"topic": "Rents", "guests": ["Ana", "Ben"], "max_turns": 2} | more)


def turns(job):
    return [event["turn"] for event in job.events() if event["event"] == "turn"]


def test_runs_go_on_side_by_side_and_a_late_watcher_sees_everything(serve, capfd):
    serve()
    jobs = [runs.start(panel(topic=topic), runs.Options()) for topic in ("Rents", "Buses")]
    for job in jobs:
        assert turns(job) == job.wait().document["transcript"] == turns(job)
    again = runs.resume(jobs[0].run.id, runs.Options(), say="Why?")
    assert turns(again) == again.wait().document["transcript"] != turns(jobs[0])
    assert capfd.readouterr() == ("", "")


def test_cancelling_one_run_frees_it_and_leaves_another_going(serve):
    blocked = threading.Event()
    serve(Script(speak=[lambda call: blocked.set() or Break("hang")]))
    stuck = runs.start(panel(), runs.Options())
    assert blocked.wait(60)
    other = runs.start(panel(), runs.Options())
    stuck.cancel()
    assert (stuck.wait().run.status, other.wait().run.status) == ("interrupted", "finished")
    assert runs.resume(stuck.run.id, runs.Options()).wait().run.status == "finished"


def test_an_attended_run_takes_one_answer_to_each_question(serve):
    serve()
    job = runs.start(
        panel(guests=[{"name": "Me", "human": True}], max_turns=1), runs.Options(), attended=True
    )
    for event in job.events():
        if event["event"] == "asked":
            assert runs.find(job.run.id).status == "waiting"
            job.answer("Lower them.")
            with pytest.raises(InputError, match="not waiting"):
                job.answer("Raise them.")
    assert "Lower them." in [turn["text"] for turn in turns(job)]


def test_the_operators_caps_hold_at_the_start_and_on_resuming(serve):
    server, options = serve(), runs.Options(caps=Caps(max_turns=2))
    job = runs.start(panel(max_turns=9, stop_probability=0), options)
    job.wait()
    with contextlib.suppress(InputError):
        runs.resume(job.run.id, options, caps={"max_turns": 9}).wait()
    assert len(server.script.of("speak")) == 2


@pytest.mark.parametrize("bad", [{"topic": " "}, {"max_turns": 0}, {"token_budget": 1}], ids=str)
def test_a_refused_request_stores_nothing(serve, tmp_path, bad):
    serve()
    with pytest.raises(InputError):
        runs.start(panel(**bad), runs.Options())
    assert not list(tmp_path.glob("home/runs/*"))


@pytest.mark.parametrize(
    ("lose", "cause"), [(Path.unlink, "is missing"), (lambda path: path.write_bytes(b""), "emptied")]
)
def test_a_run_that_lost_its_checkpoints_says_so_and_is_not_paid_for_again(serve, cli, lose, cause):
    server = serve()
    run = runs.start(panel(), runs.Options()).wait().run
    lose(run.database)
    calls = len(server.requests)
    for command in ("show", "resume", "export"):
        outcome = cli(command, run.id)
        assert outcome.status == 1 and cause in outcome.err
    assert len(server.requests) == calls and cli("delete", run.id).status == 0


@pytest.mark.parametrize("record", ['{"kind": "pan', "", "[]", None])
def test_a_run_whose_record_is_damaged_can_be_deleted(serve, cli, record):
    serve()
    run = runs.start(panel(), runs.Options()).wait().run
    path = run.folder / "run.json"
    path.unlink() if record is None else path.write_text(record)
    assert f"convener delete {run.id}" in cli("show", run.id).err
    assert cli("delete", run.id[:4]).status == 0 and not run.folder.exists()


def test_18_mb_of_documents_are_stored_in_under_60(serve):
    serve()
    dice = random.Random(1)
    words = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(20_000)]
    documents = [{"name": f"{at}.txt", "text": " ".join(dice.choices(words, k=100_000))} for at in range(20)]
    job = runs.start(panel(documents=documents, guests=[{"name": "Me", "human": True}]), runs.Options())
    saved = job.wait()
    assert saved.run.status == "waiting" and saved.run.input["documents"] == documents
    assert sum(path.stat().st_size for path in saved.run.folder.iterdir()) < 60e6


def test_what_grows_with_the_discussion_is_not_copied_into_each_checkpoint():
    saver, config = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    graph = build_panel(model=Script().model, checkpointer=saver)
    result = graph.invoke({"topic": "Rents", "min_turns": 4, "max_turns": 4}, config)
    assert result["points"] and graph.get_state(config).values["points"] == result["points"]
    assert not {"points", "transcript"} & saver.get(config)["channel_values"].keys()


def test_a_run_in_format_1_is_marked_as_newer_only_once_it_is_written_to(serve, cli, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stores") / "format-1.zip", tmp_path / "home")
    name = json.loads((tmp_path / "home/expected.json").read_text())[0]["run"]
    assert cli("show", name).status == 0 and runs.find(name).format == 1
    assert cli("resume", name, "--base-url", serve().url, "--say", "Why?").status == 0
    assert runs.find(name).format == 3


def test_a_council_and_the_models_of_roles_are_shown_and_kept(serve, cli):
    serve(models=["test-model", "one", "two", "big", "bigger"])
    Path("a.yaml").write_text("topic: Rents\nmax_turns: 2\nmodels:\n  Writer: one\n  director: big")
    out = cli(
        "panel", "-f", "a.yaml", "--council", "one", "--council", "two", "--model-for", "writer=big"
    ).out
    assert {"  Guest A: one", "  Guest B: two", "  writer: big"} <= set(out.splitlines())
    assert cli("resume", "last", "--say", "Why?", "--model-for", "Writer=bigger").status == 0
    run = runs.find("last")
    assert run.models == {"Guest A": "one", "Guest B": "two", "director": "big", "writer": "bigger"}
    assert run.council == ["one", "two"] and "models" not in run.input
    assert run.input["guests"][1] == {"name": "Guest B", "description": "Gives an independent answer."}


def test_documents_join_a_run_that_failed_in_its_first_step(serve, cli):
    server = serve(Script(sharpen=[Refuse(401)]))
    assert cli(*COMMANDS["panel"]).status == 1
    Path("rents.md").write_text("Rents rose by K-47.")
    assert cli("resume", "last", "--docs", "rents.md").status == 0
    assert "K-47" in server.script.of("speak")[0].text


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("panel", ["--stop-probability", 0]),
        ("tasks", []),
        ("panel", ["--max-turns", 40, "--stop-probability", 0, "--token-budget", 20_000]),
        ("tasks", ["--max-tasks", 40, "--token-budget", 12_000]),
        ("tasks", ["--max-tasks", 40, "--max-cost", 0.003, "--model", "gpt-4o-mini"]),
    ],
    ids=str,
)
def test_a_run_that_stops_at_a_cap_gives_a_command_that_goes_on(serve, cli, kind, flags):
    server = serve()
    (command,) = re.findall(r"^To go on: convener (.*)", cli(*COMMANDS[kind], *flags).out, re.MULTILINE)
    assert command in cli("export", "last", "--format", "md").out
    work = len(server.script.of("speak") + server.script.of("execute"))
    assert cli(*command.split()).status == 0
    assert len(server.script.of("speak") + server.script.of("execute")) > work


def test_documents_join_runs_of_format_1(serve, cli, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stores") / "format-1.zip", tmp_path / "home")
    Path("new.md").write_text("The new code is Z-99.")
    for old in json.loads((tmp_path / "home/expected.json").read_text()):
        server, say = serve(), ["--say", "Up"] * (old["status"] == "waiting")
        outcome = cli(
            "resume", old["run"], "--base-url", server.url, "--docs", "new.md", *say, "-o", "a.docx"
        )
        assert outcome.status in (0, 3), outcome.err
        assert "new.md" in server.script.calls[-1].text
        assert cli("show", old["run"]).status == 0


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_a_document_that_a_finished_run_has_already_leaves_it_finished(serve, cli, kind):
    serve()
    Path("rules.md").write_text("The deposit is 20 euros.")
    cli(kind, "Lend?", "--docs", "rules.md", "--max-turns" if kind == "panel" else "--max-tasks", 1)
    again = cli("resume", "last", "--docs", "rules.md")
    assert again.status == 2 and "has these documents already" in again.err
    assert cli("resume", "last", "--docs", "rules.md", "--say", "Why?").status == 0


def test_an_mcp_server_that_dies_is_named_in_the_run(serve, cli):
    Path("dying.py").write_text(
        "import os\nfrom mcp.server.fastmcp import FastMCP\nserver = FastMCP('x')\n"
        "server.add_tool(lambda: os._exit(1), 'die')\nserver.run()"
    )
    entry = {"command": sys.executable, "args": ["dying.py"]}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"frail": entry}}))
    serve(Script(execute=[AIMessage("", tool_calls=[{"name": "die", "args": {}, "id": "1"}])]))
    outcome = cli("tasks", "Launch", "--max-tasks", 1, "--mcp", "mcp.json", "--json")
    (warning,) = [each for each in outcome.json["warnings"] if '"frail" stopped' in each]
    assert outcome.status == 0 and outcome.err.count(warning) == 1
    assert outcome.err.index(warning) < outcome.err.index("Task 1")
    assert warning in cli("show", "last", "--json").json["warnings"]
