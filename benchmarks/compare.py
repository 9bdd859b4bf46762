"""convener beside its peers, in one table: python benchmarks/compare.py DATA/fanoutqa.jsonl"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
from convener.graphs import build_panel, build_tasks
from convener.services.budget import Price
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from stage import BASELINE, GUESTS, TOPIC, Server, our_script, perform, python_for, serial

from scripted import Script, WordEmbeddings, judged, plan
from standins import Anthropic, OpenAI

SPEECH = "Hear me first, for I have weighed this matter at length."


def row(measure, ours, others, target="", holds=True):
    print(f"| {measure} | {ours} | {others} | {target}{'' if holds else ': MISSED'} |", flush=True)


def in_turn(run):
    """Serial calls without the openings, which a server with no delay may or may not answer at once."""
    return serial([call for call in run.calls if "Give your opening" not in call.text])


def panels():
    shapes = [(turns, calls) for turns in (12, 60) for calls in (3, 1)]
    ours, before = (
        {
            (turns, calls): perform("our_panel", turns, director_calls=calls, baseline=old)
            for turns, calls in shapes
        }
        for old in (False, True)
    )
    short, autogen, supervisor = ours[12, 3], perform("peer_autogen", 12), perform("peer_supervisor", 12)
    long, long_supervisor = perform("our_panel", 120), perform("peer_supervisor", 120)

    for calls in (3, 1):
        own, old = (runs[60, calls].uncached(1) / runs[60, calls].floor(60) for runs in (ours, before))
        measure = f"uncached text over the floor, 60 turns, `director_calls: {calls}`"
        row(measure, f"{own:.2f}×", f"{BASELINE} {old:.2f}×", "≤ 3×", own <= 3)
    for cache, remembered in [("ideal cache", 10**6), ("cache of one request", 1)]:
        own, *theirs = (run.uncached(remembered) for run in (short, autogen, supervisor))
        peers = f"AutoGen {theirs[0]:,}; supervisor {theirs[1]:,}"
        row(f"uncached characters, 12 turns, {cache}", f"{own:,}", peers, "below both", own < min(theirs))
    for calls in (3, 1):
        own, old = ((in_turn(runs[60, calls]) - in_turn(runs[12, calls])) / 48 for runs in (ours, before))
        peers = f"AutoGen {(autogen.serial - 1) / 12:g}; supervisor {(supervisor.serial - 1) / 12:g}"
        measure = f"serial calls an exchange, `director_calls: {calls}`"
        row(measure, f"{own:.2f}", f"{BASELINE} {old:.2f}; {peers}", f"≤ {BASELINE}", own <= old)
    for turns, own, theirs, more in [
        (
            12,
            short,
            supervisor,
            f"; AutoGen {autogen.cpu_ms_a_call:.1f}; {BASELINE} {before[12, 3].cpu_ms_a_call:.1f}",
        ),
        (120, long, long_supervisor, ""),
    ]:
        own, theirs = own.cpu_ms_a_call, theirs.cpu_ms_a_call
        peers = f"supervisor {theirs:.1f}{more}"
        row(f"CPU ms a call, {turns} turns", f"{own:.1f}", peers, "below supervisor", own < theirs)
    peers = f"supervisor {long_supervisor.bytes / 1e6:.0f}"
    row("stored MB, 120 turns", f"{long.bytes / 1e6:.1f}", peers, "≤ 5", long.bytes <= 5e6)


def caching():
    for provider in (OpenAI, Anthropic):
        maker, _, name = provider.model.partition(":")
        price = Price.find(name, None, maker)
        for text in ({"background": 20_000}, {"documents": 60_000}):
            own, old = (
                perform("our_panel", 12, provider=provider, model=provider.model, baseline=old, **text)
                for old in (False, True)
            )
            figures = [
                f"{run.cached_share:.0%} of {sum(call.sent for call in run.calls):,} tokens, ${run.cost(price):.4f}"
                for run in (own, old)
            ]
            measure = "read from the cache, 12 turns, {1:,} characters of {0}".format(*text, *text.values())
            row(
                f"{measure}, {name}", figures[0], f"{BASELINE} {figures[1]}", "≥ 80%", own.cached_share >= 0.8
            )


def with_documents():
    own, old = (perform("our_panel", 12, documents=60_000, baseline=old) for old in (False, True))
    figures = [f"{run.cpu_ms_a_call:.1f} ms, {run.bytes / 1e6:.1f} MB" for run in (own, old)]
    row(
        "CPU a call and storage, 12 turns, 60,000 characters of documents",
        figures[0],
        f"{BASELINE} {figures[1]}",
    )


def first_word():
    """From starting the command to the first word of a speech."""

    def wait(baseline, *arguments):
        script = our_script(baseline, **dict.fromkeys(["speak"] if baseline else ["open", "speak"], SPEECH))
        command = [Path(python_for(BASELINE if baseline else "ours")).with_name("convener"), "panel", TOPIC]
        with Server(script, delay=1) as server, tempfile.TemporaryDirectory() as home:
            env, began = os.environ | server.env | {"CONVENER_HOME": home}, time.monotonic()
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            with subprocess.Popen([*command, *arguments], env=env, cwd=home, **pipes) as process:
                seen = next(time.monotonic() for line in process.stdout if SPEECH[:10] in line)
                process.kill()
        calls = serial([call for call in server.served if call.ended < seen])
        return f"{seen - began:.1f} s, {calls} serial calls"

    row("to a guest's first word, from the command, at 1 s a call", wait(False), f"{BASELINE} {wait(True)}")


def loops():
    ours, theirs = perform("our_tasks", 20, delay=1), perform("peer_babyagi", 20, delay=1)
    assert any("A check against the sources failed" in call.text for call in ours.calls)
    measure = "serial calls, 20 tasks, `parallel: 8`, with a check, a mend and a second check"
    row(measure, ours.serial, f"BabyAGI {theirs.serial}", "≤ 14", ours.serial <= 14)
    row("seconds for those, at 1 s a call", f"{ours.seconds:.1f}", f"BabyAGI {theirs.seconds:.1f}")


def critical_paths(data):
    cases, equal = [json.loads(line) for line in data.read_text("utf-8").splitlines()], 0
    with Server() as server:
        loop = build_tasks(
            model=ChatOpenAI(model="test-model", base_url=server.url, api_key="none"),
            embeddings=WordEmbeddings(),
        )
        for case in cases:
            steps = case["steps"]
            server.script = Script(
                plan=plan(*((step["question"], step["depends_on"]) for step in steps)), create=judged()
            )
            loop.invoke({"objective": case["question"], "parallel": 64, "max_tasks": 64})
            graph = nx.DiGraph({step["id"]: step["depends_on"] for step in steps})
            waves, executed = (len(server.script.of(kind)) for kind in ("create", "execute"))
            equal += (waves, executed) == (nx.dag_longest_path_length(graph) + 1, len(steps))
    row(
        "FanOutQA graphs run in as many waves as their critical path",
        f"{equal} of {len(cases)}",
        "",
        "all",
        equal == len(cases),
    )


def growth():
    documents = [{"name": f"note {n}", "text": f"Fact number {n}. " * 25} for n in range(100)]

    def stored(build, given):
        with tempfile.TemporaryDirectory() as folder:
            with SqliteSaver.from_conn_string(f"{folder}/run") as saver:
                graph = build(model=our_script().model, embeddings=WordEmbeddings(), checkpointer=saver)
                result = graph.invoke(given | {"documents": documents}, {"configurable": {"thread_id": "1"}})
                assert result["stop_reason"] in ("max_turns", "max_tasks")
            return Path(folder, "run").stat().st_size

    for unit, build, given in [
        ("turns", build_panel, lambda n: {"topic": TOPIC, "min_turns": n, "max_turns": n}),
        ("tasks", build_tasks, lambda n: {"objective": TOPIC, "max_tasks": n, "parallel": 8}),
    ]:
        small, large = stored(build, given(100)), stored(build, given(1000))
        ours = f"{small / 1e6:.1f} and {large / 1e6:.1f} ({large / small:.1f}×)"
        row(f"stored MB, 100 and 1,000 {unit}, with documents", ours, "", "≤ 12×", large <= 12 * small)


def start_up():
    def seconds(*arguments):
        began = time.monotonic()
        subprocess.run([sys.executable, *arguments], capture_output=True)
        return time.monotonic() - began

    engine = min(seconds("-c", "import langgraph.graph, langchain_openai, qdrant_client") for _ in range(3))
    commands = [["--help"], ["runs"], ["panel", "x", "--max-turns", "0"]]
    times = [min(seconds("-m", "convener.apps.cli", *command) for _ in range(3)) for command in commands]
    ours = ", ".join(f"{each:.2f}" for each in times)
    row(
        "seconds for `--help`, `runs` and a refusal",
        ours,
        f"importing the engine {engine:.2f}",
        "≤ a quarter",
        max(times) <= engine / 4,
    )


def embedded():
    os.environ.setdefault("CONVENER_MODEL", "local")
    guests = [{"name": name, "description": about} for name, about in GUESTS.items()]
    usage = build_panel().invoke({"topic": TOPIC, "guests": guests, "min_turns": 12, "max_turns": 12})[
        "usage"
    ]
    share = usage["cached_tokens"] / usage["input_tokens"]
    row("prompt tokens from the embedded model's cache, 12 turns", f"{share:.0%}", "", "≥ 80%", share >= 0.8)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            panels,
            caching,
            with_documents,
            first_word,
            loops,
            critical_paths,
            growth,
            start_up,
            embedded,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="FanOutQA's questions, with their steps")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    print("| measure | convener | others | target |\n| --- | --- | --- | --- |")
    for name in args.only:
        parts[name](*[args.data] * (name == "critical_paths"))
