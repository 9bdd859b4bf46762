"""Many runs in one process, and large documents: python benchmarks/scale.py [at_once] [memory] [documents]"""

import asyncio
import gc
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from convener.graphs import build_panel, build_tasks
from stage import Script, Server

from samples import pdf
from scripted import WordEmbeddings

SPAWN = multiprocessing.get_context("spawn")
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


def index(kind, size):
    """Reads, embeds and searches, with the embedder that the settings name."""
    from convener.services.readers.documents import load

    loop = build_tasks(model=Script().model)
    words = [
        "the",
        "harbour",
        "ferry",
        "leaves",
        "when",
        "morning",
        "tide",
        "turns",
        "and",
        "market",
        "opens",
        "for",
        "bread",
        "fish",
        "salt",
        "rope",
        "at",
        "price",
    ]

    def text(number, lines):
        dice = random.Random(number)
        return "\n".join(" ".join(dice.choices(words, k=14)) + "." for _ in range(lines))

    with tempfile.TemporaryDirectory() as folder:
        if kind == "pages":
            Path(folder, "book.pdf").write_bytes(pdf([text(page, 25) for page in range(size)]))
        for note in range(size * (kind == "notes")):
            Path(folder, f"{note}.md").write_text(text(note, 4))
        loop.invoke({"objective": "Warm up", "max_tasks": 1})
        began, before = time.monotonic(), peak_megabytes()
        loop.invoke(
            {
                "objective": "Find it",
                "max_tasks": 1,
                "documents": load([Path(folder)], lambda event: None, print),
            }
        )
        return f"{size} {kind}: {time.monotonic() - began:.1f} s, {peak_megabytes() - before:.0f} MB more at the peak"


def documents():
    for kind, size in [("pages", 50), ("pages", 200), ("notes", 250), ("notes", 1000)]:
        with ProcessPoolExecutor(1, SPAWN) as fresh:
            print(fresh.submit(index, kind, size).result(), flush=True)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (at_once, memory, documents)}
    for name in sys.argv[1:] or parts:
        parts[name]()
