"""Many runs in one process, and large documents: python benchmarks/scale.py [at_once] [memory] [documents]"""

import asyncio
import gc
import multiprocessing
import os
import sys
import time

from convener.graphs import build_panel, build_tasks
from stage import BASELINE, Server, peak_megabytes, perform

from scripted import Script, WordEmbeddings

SPAWN = multiprocessing.get_context("spawn")
QUESTION = "How does the with statement handle an exception?"
INPUTS = {
    build_panel: {"topic": "Rents", "min_turns": 4, "max_turns": 4},
    build_tasks: {"objective": "Launch", "max_tasks": 8},
}


def serve(pipe):
    with Server(delay=1) as server:
        pipe.send(server.env)
        pipe.recv()


def at_once():
    ours, theirs = SPAWN.Pipe()
    SPAWN.Process(target=serve, args=(theirs,), daemon=True).start()
    before = dict(os.environ)
    os.environ |= ours.recv()

    async def seconds(graph, given, runs):
        began = time.monotonic()
        await asyncio.gather(*(graph.ainvoke(given) for _ in range(runs)))
        return time.monotonic() - began

    for build, given in INPUTS.items():
        graph = build()
        graph.invoke(given | {"max_turns": 1, "min_turns": 1, "max_tasks": 1})  # for the late imports
        one, fifty = (asyncio.run(seconds(graph, given, runs)) for runs in (1, 50))
        print(f"{graph.name}: one run {one:.1f} s, 50 at once {fifty:.1f} s ({fifty / one:.2f}×)", flush=True)
    ours.send("stop")
    os.environ.clear()
    os.environ.update(before)


def memory():
    script, embeddings = Script(), WordEmbeddings()
    graphs = [(build(model=script.model, embeddings=embeddings), given) for build, given in INPUTS.items()]

    async def twenty(start):
        await asyncio.gather(*(
            graph.ainvoke(given | {"topic": f"Rents {n}", "objective": f"Launch {n}", "min_turns": 1, "max_turns": 1, "max_tasks": 2})
            for n in range(start, start + 10) for graph, given in graphs
        ))  # fmt: skip

    for runs in range(20, 1001, 20):
        asyncio.run(twenty(runs))
        script.calls.clear()
        embeddings.texts.clear()
        if runs % 200 == 0:
            gc.collect()
            print(
                f"after {runs} runs: peak {peak_megabytes():.0f} MB, {len(gc.get_objects()):,} objects",
                flush=True,
            )


def documents():
    def show(name, characters, question=QUESTION, **options):
        run = perform("our_reader", characters, question=question, **options)
        figures = f"{run.cpu:.1f} CPU s, {run.seconds:.1f} s, {run.megabytes:.0f} MB more at the peak"
        print(f"{name}, {characters:,} characters: {figures}", flush=True)

    show("one task", 400_000)
    show("one task", 4_000_000)
    show("a question that shares no word with the document", 400_000, "예외는 어떻게 처리됩니까?")
    show(f"one task at {BASELINE}", 400_000, baseline=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (at_once, memory, documents)}
    for name in sys.argv[1:] or parts:
        parts[name]()
