"""Driving a run until it ends, fails, waits or is interrupted, and saying which."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

from langgraph.types import Command

from ...graphs._runs import Machine
from ...graphs._wiring import Graph
from ...runs import saved
from ...runs.saved import Saved
from ...runs.store import Run, cannot_save
from ...services.threads import Cancel, current_cancel, spawn
from ...state.errors import InputError, RunError, describe
from .terminal import Terminal

WINDING_DOWN = 0.8  # seconds that an interrupted step gets to save what it has spent


def drive(
    run: Run, machine: Machine, graph: Graph, given: Any, view: Terminal, ask: Callable[[Any], str] | None
) -> Saved:
    """`ask` gets an answer from the person at the terminal, if there is one."""
    run.status, run.error, result = "running", None, None
    run.save()
    try:
        while True:
            result = None
            _stream(run, graph, given, view)
            result = saved.read(run, machine, graph)
            waiting = result.waiting
            run.status = "waiting" if waiting else "finished"
            if not (waiting and ask):
                break
            run.save()
            with view.paused():
                given = Command(resume=ask(waiting))
            run.status = "running"
            run.save()
    except EOFError:
        pass
    except KeyboardInterrupt:
        run.status = "interrupted"
    except Exception as error:
        if isinstance(error, InputError) and not saved.read(run, machine, graph).usage["calls"]:
            raise
        if os.environ.get("CONVENER_DEBUG"):
            raise
        cause = cannot_save(error) if isinstance(error, sqlite3.OperationalError) else error
        run.status, run.error = "failed", machine.services.settings.redact(describe(cause))
    result = result or saved.read(run, machine, graph)
    run.stop_reason, run.usage = result.state.stop_reason, dict(result.usage)
    try:
        run.save()
    except RunError:
        if run.status != "failed":  # else the disk is the cause, and has been named
            raise
    return result


def _stream(run: Run, graph: Graph, given: Any, view: Terminal) -> None:
    """In a thread, so that this one is free to take Ctrl-C whatever the run is blocked on."""
    cancel, started = Cancel(), time.monotonic()

    def work() -> None:
        current_cancel.set(cancel)
        events: Any = graph.stream(given, saved.thread(run), stream_mode="custom", durability="sync")
        for event in events:
            view.show(event)

    running = spawn(work)
    try:
        while not wait([running], 0.2).done:  # on Windows an endless wait ignores Ctrl-C
            pass
        running.result()
    except KeyboardInterrupt:
        cancel.set()
        with contextlib.suppress(KeyboardInterrupt):
            wait([running], WINDING_DOWN)
        raise
    finally:
        run.seconds += time.monotonic() - started
