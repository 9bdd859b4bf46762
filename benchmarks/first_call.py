"""Seconds from the command to its first request: python benchmarks/first_call.py [NAME=CONVENER...]

Each NAME=CONVENER is the command of another release. The files are 126 of 6,000 characters, and the
embedder is the embedded one. Each run has a new home, so that no vector is cached.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import stage  # noqa: F401

from scripted_server import Server
from workloads import documents

PATIENCE = 240


def seconds(command, *flags):
    called = threading.Event()
    with Server(gate=lambda body: called.set()) as server, tempfile.TemporaryDirectory() as home:
        env = os.environ | server.env | {"CONVENER_HOME": home, "CONVENER_EMBEDDINGS": "local"}
        start, quiet = time.monotonic(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [command, "tasks", "Which offer is best?", *flags], env=env, **quiet
        ) as process:
            was_called = called.wait(PATIENCE)
            taken = time.monotonic() - start if was_called else float("inf")
            process.kill()
    return taken


def main(*others):
    commands = {"convener": Path(sys.executable).with_name("convener")} | dict(
        o.split("=", 1) for o in others
    )
    with tempfile.TemporaryDirectory() as folder:
        for number, document in enumerate(documents(126 * 6_000, files=126)):
            Path(folder, f"{number}.txt").write_text(document["text"])
        for name, command in commands.items():
            alone = min(seconds(command) for _ in range(3))
            print(
                f"{name}: {alone:.1f} s alone, {seconds(command, '--docs', folder):.1f} s with files",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
