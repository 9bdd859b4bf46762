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
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from stage import GUESTS, TOPIC, Script, Server, judged, our_script, perform

from scripted import WordEmbeddings, plan


def row(measure, ours, peers, target, holds):
    print(f"| {measure} | {ours} | {peers} | {target} | {'yes' if holds else 'MISSED'} |", flush=True)


def panels():
    ours = {
        (turns, calls): perform("our_panel", turns, f"director_calls={calls}")
        for turns in (12, 60)
        for calls in (3, 1)
    }
    ours[120, 3] = perform("our_panel", 120)
    autogen, supervisor, long = (
        perform("peer_autogen", 12),
        perform("peer_supervisor", 12),
        perform("peer_supervisor", 120),
    )

    for calls, most in [(3, 2.5), (1, 2.0)]:
        ratio = ours[60, calls].uncached(1) / ours[60, calls].floor(60)
        row(
            f"uncached text over the floor, 60 turns, `director_calls: {calls}`",
            f"{ratio:.2f}×",
            "",
            f"≤ {most}×",
            ratio <= most,
        )
    for cache, remembered, share in [("ideal cache", 10**6, 1), ("cache of one request", 1, 0.25)]:
        own, *theirs = (run.uncached(remembered) for run in (ours[12, 3], autogen, supervisor))
        peers = f"AutoGen {theirs[0]:,}; supervisor {theirs[1]:,}"
        row(
            f"uncached characters, 12 turns, {cache}",
            f"{own:,}",
            peers,
            f"< {share:g} of either",
            own < share * min(theirs),
        )
    for calls, most in [(3, 4), (1, 2)]:
        each = (ours[60, calls].serial - ours[12, calls].serial) / 48
        peers = f"AutoGen {(autogen.serial - 1) / 12:g}; supervisor {(supervisor.serial - 1) / 12:g}"
        row(
            f"serial calls an exchange, `director_calls: {calls}`",
            f"{each:.2g}",
            peers,
            f"≤ {most}",
            each <= most,
        )
    cpu = [run.cpu_ms_a_call for run in (ours[12, 3], ours[120, 3], supervisor, long, autogen)]
    peers = "supervisor {2:.0f} and {3:.0f}; AutoGen {4:.0f} at 12, with no checkpoints".format(*cpu)
    holds = cpu[0] < cpu[2] and cpu[1] < min(cpu[3], 1.25 * cpu[0])
    row(
        "CPU ms a call, 12 and 120 turns",
        f"{cpu[0]:.0f} and {cpu[1]:.0f}",
        peers,
        "below supervisor, and within 25%",
        holds,
    )
    row(
        "stored MB, 120 turns",
        f"{ours[120, 3].bytes / 1e6:.1f}",
        f"supervisor {long.bytes / 1e6:.0f}",
        "≤ 5",
        ours[120, 3].bytes <= 5e6,
    )


def loops():
    ours, theirs = perform("our_tasks", 20, delay=1), perform("peer_babyagi", 20, delay=1)
    row(
        "serial calls, 20 tasks, `parallel: 8`",
        ours.serial,
        f"BabyAGI {theirs.serial}",
        "≤ 12",
        ours.serial <= 12,
    )
    holds = theirs.seconds >= 4 * ours.seconds
    row(
        "seconds for those, at 1 s a call",
        f"{ours.seconds:.1f}",
        f"BabyAGI {theirs.seconds:.1f}",
        "4× as fast",
        holds,
    )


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
    os.environ["CONVENER_MODEL"] = "local"
    guests = [{"name": name, "description": about} for name, about in GUESTS.items()]
    usage = build_panel().invoke({"topic": TOPIC, "guests": guests, "min_turns": 12, "max_turns": 12})[
        "usage"
    ]
    share = usage["cached_tokens"] / usage["input_tokens"]
    row("prompt tokens from the embedded model's cache, 12 turns", f"{share:.0%}", "", "≥ 80%", share >= 0.8)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (panels, loops, critical_paths, growth, start_up, embedded)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="FanOutQA's questions, with their steps")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    print("| measure | convener | peers | target | holds |\n| --- | --- | --- | --- | --- |")
    for name in args.only:
        parts[name](*[args.data] * (name == "critical_paths"))
