"""The checks behind deploy/check. The model is a scripted server, so they cost nothing."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import httpx
from dotenv import dotenv_values

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import callers  # noqa: E402
from callers import CAP, FORGOTTEN  # noqa: E402

from scripted import Script  # noqa: E402
from scripted_server import Break, Server  # noqa: E402

RUNS, TURNS, TASKS = 40, 2, 3
RESEARCH, MIDWAY = "Case 0.", "Case 1."
KEYS = {name: secrets.token_hex(16) for name in ("ana", "ben")}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_for(what, condition, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, httpx.TransportError):
            if condition():
                return
        time.sleep(0.3)
    sys.exit(f"Gave up waiting for {what}.")


@contextlib.contextmanager
def started(command, log, stop=signal.SIGKILL, **options):
    """In a process group of its own, since `aegra serve` keeps its runs in a child."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [*map(str, command)], stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    except BaseException:
        print(f"The end of {log.name}:\n{log.read_text()[-1500:]}", file=sys.stderr)
        raise
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, stop)
        process.wait()


def databases(stack, folder):
    programs = (
        max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
        or Path(shutil.which("initdb") or "").parent
    )
    if not ((programs / "initdb").exists() and shutil.which("redis-server")):
        sys.exit("Install PostgreSQL and Redis first. On Debian: apt-get install postgresql redis-server")
    data, sql, redis = folder / "postgres", free_port(), free_port()
    data.mkdir()
    owner = {"user": "nobody", "cwd": data} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    if owner:
        folder.chmod(0o711)
        shutil.chown(data, "nobody")
    subprocess.run(
        [programs / "initdb", "-D", data, "-U", "check", "-A", "trust", "-E", "UTF8", "--no-sync"],
        check=True,
        capture_output=True,
        **owner,
    )
    postgres = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", sql, "-k", data, "-N", 300]
    stack.enter_context(started(postgres, folder / "postgres.log", signal.SIGQUIT, **owner))
    stack.enter_context(
        started(["redis-server", "--bind", "127.0.0.1", "--port", redis, "--save", ""], folder / "redis.log")
    )
    wait_for(
        "PostgreSQL",
        lambda: subprocess.run([programs / "pg_isready", "-qh", "127.0.0.1", "-p", str(sql)]).returncode == 0,
    )
    return {
        "DATABASE_URL": f"postgresql://check@127.0.0.1:{sql}/postgres",
        "REDIS_URL": f"redis://127.0.0.1:{redis}/0",
    }


def worker(stack, folder, name, env):
    """Its name is its key to the model server, which so knows who made each call."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    aegra = Path(sys.executable).with_name("aegra")
    command = [aegra, "serve", "--host", "127.0.0.1", "--port", port, "-c", "langgraph.json"]
    own = {"OPENAI_API_KEY": name, "CONVENER_HOME": str(folder / name)}
    process = stack.enter_context(
        started(command, folder / f"{name}.log", cwd=folder, env=os.environ | env | own)
    )
    wait_for(name, lambda: httpx.get(f"{url}/health").is_success)
    return process, url


class Stage:
    """The model. It holds two runs midway on the doomed worker, so that the kill always finds them there."""

    def __init__(self):
        self.script = Script(respond=self.review)
        self.held, self.killed = set(), threading.Event()

    def review(self, call):
        return (
            {"points": [], "comment": "So.", "research": f"{RESEARCH} The cost?"}
            if RESEARCH in call.text
            else None
        )

    def gate(self, body):
        for name, tasks_done in ((RESEARCH, 1), (MIDWAY, 2)):
            if (
                body["key"] == "doomed"
                and name in str(body)
                and len(self.calls(name, "execute")) >= tasks_done
            ):
                self.held.add(name)
                self.killed.wait()
                raise Break("drop")

    def calls(self, name, kind=None):
        return [call for call in self.script.calls if name in call.text and kind in (None, call.kind)]

    def workers(self, name):
        return {call.body["key"] for call in self.calls(name)}


def start(api, name, graph, **more):
    given = {
        "panel": {"topic": name, "min_turns": TURNS, "max_turns": TURNS},
        "tasks": {"objective": name, "max_tasks": TASKS, "parallel": 1},
    }[graph]
    return api.runs.create(api.threads.create()["thread_id"], graph, input=given | more)


def check_failover(stage, doomed, api, runs):
    began = time.monotonic()
    for number in range(len(runs), RUNS):
        runs[f"Case {number}."] = start(api, f"Case {number}.", "tasks" if number % 2 else "panel")
    wait_for("both workers to be busy", lambda: "survivor" in stage.workers("Case "))
    os.killpg(doomed.pid, signal.SIGKILL)
    stage.killed.set()

    def status(run):
        return api.runs.get(run["thread_id"], run["run_id"])["status"]

    results = {}
    for name, run in runs.items():
        wait_for(name, lambda run=run: status(run) not in ("pending", "running"))
        assert status(run) == "success", name
        results[name] = result = api.threads.get_state(run["thread_id"])["values"]
        if result.get("transcript"):
            assert [turn["turn"] for turn in result["transcript"]] == list(range(1, 2 * TURNS + 3)), name
        else:
            assert [t["id"] for t in result["tasks"] if t["status"] == "done"] == [*range(1, TASKS + 1)], name

    moved = [name for name in runs if len(stage.workers(name)) == 2]
    times = Counter(call.text for call in stage.script.calls if call.kind in ("speak", "execute"))
    again = sum(count - 1 for text, count in times.items() if "Case " in text)
    assert {RESEARCH, MIDWAY} <= {*moved} and again <= len(moved), (moved, again)
    print(
        f"{RUNS} of {RUNS} runs finished in {time.monotonic() - began:.0f} s, with no turn or task lost or doubled."
    )
    print(f"{len(moved)} runs moved after the kill, and {again} speeches or tasks in flight were made again.")

    first = next(call for call in stage.calls(MIDWAY, "execute") if call.body["key"] == "survivor")
    assert results[MIDWAY]["tasks"][0]["result"] in first.text
    assert len(results[RESEARCH]["findings"]) == 1
    unanswered = results[RESEARCH]["usage"]["calls"] - len(stage.calls(RESEARCH))
    assert 1 <= unanswered <= 3, unanswered  # the calls that were held at the kill count in full
    assert len({call.task for call in stage.calls(RESEARCH, "execute")}) == len(
        stage.calls(RESEARCH, "execute")
    )
    print("A task run that moved recalled its results, and a panel's research went on where it was.")


def check_caps(model, api):
    most = max(
        callers.pass_the_cap_by_branches(api, model),
        *(callers.pass_the_cap_by_edits(api, model, graph) for graph in ("tight_panel", "tight_tasks")),
    )
    wide = callers.thread_with(api, "tasks", callers.one_task(parallel=64))
    assert "parallel was lowered from 64 to 8" in api.threads.get_state(wide)["values"]["warnings"][0]
    print(f"Forged branches, forks and edits spent at most {most:,} tokens, under a cap of {CAP:,}.")


def check_callers(model, url, ana, ben):
    def made_up_thread(api, values):  # Aegra has no `supersteps`
        thread = api.threads.create(graph_id="tasks")["thread_id"]
        api.threads.update_state(thread, values, as_node="report")
        return thread

    assert callers.status_of(callers.connect(url, "stranger").threads.create) == 401
    callers.reach_anothers_thread(ana, ben)
    callers.reach_anothers_store_and_crons(ana, ben)
    callers.read_anothers_memory(ana, ben, model, made_up_thread)
    print("A caller without a key is refused. Nobody sees another's threads, runs, crons, items or memories.")


def main():
    with contextlib.ExitStack() as stack:
        callers.lay_out(folder := Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stage = Stage()
        model = stack.enter_context(Server(stage.script, gate=stage.gate, delay=0.05))
        env = dotenv_values(ROOT / "deploy/worker.env") | databases(stack, folder) | model.env
        env |= {
            "CONVENER_API_KEYS": ",".join(f"{name}:{key}" for name, key in KEYS.items()),
            "QDRANT_URL": "",
            "CONVENER_TIMEOUT": "900",  # so that a held call is not tried again
        }

        doomed, url = worker(stack, folder, "doomed", env)
        api = callers.connect(url, KEYS["ana"])
        spent = callers.thread_with(api, "tight_tasks", {"objective": "Spend it all", "max_tasks": 99})
        before = model.tokens
        runs = {RESEARCH: start(api, RESEARCH, "panel", research=1), MIDWAY: start(api, MIDWAY, "tasks")}
        wait_for("two runs to be midway", lambda: len(stage.held) == 2)

        _, url = worker(stack, folder, "survivor", env)
        ana, ben = (callers.connect(url, key) for key in KEYS.values())
        check_caps(model, ben)
        check_failover(stage, doomed, ana, runs)

        left = CAP - before + model.tokens
        assert not callers.run(ana, spent, "tight_tasks", command={"update": FORGOTTEN, "goto": "prioritize"})
        assert before > CAP / 2 and model.tokens <= left
        print("The survivor knew what a thread had spent on the dead worker, though its state was wiped.")
        check_callers(model, url, ana, ben)


if __name__ == "__main__":
    main()
