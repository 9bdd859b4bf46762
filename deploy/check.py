"""The checks behind deploy/check. The model is a scripted server, so they cost nothing."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx
from dotenv import dotenv_values
from langgraph_sdk import get_sync_client

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from scripted import Script  # noqa: E402
from scripted_server import Server  # noqa: E402

RUNS, TURNS, TASKS = 40, 4, 8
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
    command = [
        Path(sys.executable).with_name("aegra"),
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-c",
        "langgraph.json",
    ]
    own = {"OPENAI_API_KEY": name, "CONVENER_HOME": str(folder / name)}
    process = stack.enter_context(
        started(command, folder / f"{name}.log", cwd=folder, env=os.environ | env | own)
    )
    wait_for(name, lambda: httpx.get(f"{url}/health").is_success)
    return process, url


def client(url, user):
    return get_sync_client(url=url, api_key=None, headers={"Authorization": f"Bearer {KEYS.get(user, user)}"})


def status_of(request):
    try:
        request()
    except httpx.HTTPStatusError as error:
        return error.response.status_code
    return 200


def check_failover(model, doomed, api):
    began, runs = time.monotonic(), {}
    for number in range(RUNS):
        name = f"Case {number}."
        panel = ("panel", {"topic": name, "min_turns": TURNS, "max_turns": TURNS})
        graph, given = (
            ("tasks", {"objective": name, "max_tasks": TASKS, "parallel": 1}) if number % 2 else panel
        )
        runs[name] = api.runs.create(api.threads.create()["thread_id"], graph, input=given)

    def callers(name, kind=None):
        return [
            call.body["key"] for call in model.script.calls if name in call.text and kind in (None, call.kind)
        ]

    wait_for(
        "the runs to be midway", lambda: any(callers(name, "execute").count("doomed") >= 3 for name in runs)
    )
    os.killpg(doomed.pid, signal.SIGKILL)
    killed = time.monotonic()
    for name, run in runs.items():
        wait_for(
            name,
            lambda run=run: (
                api.runs.get(run["thread_id"], run["run_id"])["status"] not in ("pending", "running")
            ),
        )

    moved, recalled = [name for name in runs if len(set(callers(name))) == 2], 0
    for name, run in runs.items():
        assert api.runs.get(run["thread_id"], run["run_id"])["status"] == "success", name
        result = api.threads.get_state(run["thread_id"])["values"]
        if "transcript" in result:
            assert [turn["turn"] for turn in result["transcript"]] == list(range(1, 2 * TURNS + 3)), name
            continue
        done = [task for task in result["tasks"] if task["status"] == "done"]
        assert [task["id"] for task in done] == list(range(1, TASKS + 1)), name
        if name in moved and callers(name, "execute")[:2] == ["doomed"] * 2:
            first = next(
                call
                for call in model.script.of("execute")
                if name in call.text and call.body["key"] == "survivor"
            )
            assert any(task["result"] in first.text for task in done[:2]), f"{name} recalled nothing"
            recalled += 1
    times = Counter(call.text for call in model.script.calls if call.kind in ("speak", "execute"))
    again = sum(times.values()) - len(times)
    assert recalled and again <= len(moved), (recalled, again, len(moved))
    print(
        f"{RUNS} of {RUNS} runs finished in {time.monotonic() - began:.0f} s, with no turn or task lost or doubled."
    )
    print(
        f"The worker was killed after {killed - began:.0f} s. {len(moved)} runs moved, and {again} speeches or tasks in flight were made again."
    )
    print(f"{recalled} task runs that moved midway recalled their earlier results.")
    return next(iter(runs.values()))["thread_id"]


def check_callers(url, anas_thread):
    assert status_of(client(url, "stranger").threads.create) == 401
    assert status_of(lambda: client(url, "ben").threads.get_state(anas_thread)) == 404
    assert client(url, "ben").threads.search() == []

    def borrows(user):
        api, given = (
            client(url, user),
            {"objective": "Shared", "memory": "notes", "max_tasks": 1, "parallel": 64},
        )
        result = api.runs.wait(api.threads.create()["thread_id"], "tasks", input=given)
        assert "parallel was lowered from 64 to 8" in result["warnings"][0]
        return bool(result["tasks"][0]["sources"])

    assert [borrows(user) for user in ("ana", "ben", "ana")] == [False, False, True]
    print(
        "A caller without a key is refused. One caller sees neither threads nor memories of another, and cannot raise a cap."
    )


def main():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in ("deploy", "examples"):
            shutil.copytree(ROOT / name, folder / name)
        config = json.loads((ROOT / "langgraph.json").read_text()) | {
            "auth": {"path": "./deploy/auth.py:auth"}
        }
        (folder / "langgraph.json").write_text(json.dumps(config))
        model = stack.enter_context(Server(Script(), delay=0.3))
        env = dotenv_values(ROOT / "deploy/worker.env") | databases(stack, folder) | model.env
        env |= {
            "CONVENER_API_KEYS": ",".join(f"{name}:{key}" for name, key in KEYS.items()),
            "QDRANT_URL": "",
        }
        _, url = worker(stack, folder, "survivor", env)
        doomed, _ = worker(stack, folder, "doomed", env)
        check_callers(url, check_failover(model, doomed, client(url, "ana")))


if __name__ == "__main__":
    main()
