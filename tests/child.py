"""The command in a process of its own, forked from one that has the engine loaded."""

import multiprocessing
import os
import sys

PRELOADED = [
    "convener.apps.cli.launch",
    "convener.runs.job",
    "qdrant_client",
    "genai_prices.data",
    "openai.resources",
]


def start(*arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=_run, args=([str(argument) for argument in arguments], dict(os.environ)))
    process.start()
    return process


def _run(arguments, env):
    from convener.apps.cli.main import run

    os.environ.clear()
    os.environ.update(env)
    sys.exit(run(arguments))
