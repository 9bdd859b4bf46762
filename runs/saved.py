"""A stored run, read back through its graph."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from zstandard import ZstdError

from ..graphs._runs import Machine
from ..graphs._schema import Graph
from ..services.budget import entries
from ..services.language import Language
from ..state.channels import add_up
from ..state.errors import RunError
from ..state.events import Waiting
from ..state.records import Usage
from ..state.usage import total
from .serializer import CompressingSerializer
from .store import Run, cannot_save

FIELDS = {
    "panel": ["topic", "question", "seed", "director", "guests", "openings", "points", "findings",
              "transcript", "brief", "open_questions", "vote"],
    "tasks": ["objective", "criteria", "tasks", "report"],
}  # fmt: skip
LISTS = {"guests", "open_questions"}


@dataclass
class Saved:
    run: Run
    state: Any  # a PanelState or a TasksState, whose setup is empty if the first step never finished
    result: dict[str, Any]
    spent: dict[str, Usage]  # by step, with the step that was under way
    spent_on: dict[str, Usage]  # by model, likewise
    waiting: Waiting | None
    started: bool
    ended: bool

    @property
    def usage(self) -> Usage:
        return total(self.spent.values())

    @property
    def answer(self) -> str | None:
        """A run of format 1 has only its whole brief or report."""
        return (
            self.state.answer
            or (self.ended and (self.result.get("brief") or self.result.get("report")))
            or None
        )

    @property
    def follow_up(self) -> str | None:
        """The question that the answer is to, where that is not the first one."""
        if self.run.kind == "tasks":
            return self.state.setup.follow_up or None
        go_on = Language.of(self.state.setup.topic, self.state.setup.language).say("Please go on.")
        asked = (turn["text"] for turn in self.state.transcript[:0:-1] if turn["kind"] == "audience")
        return next((text for text in asked if text != go_on), None)

    @property
    def account(self) -> str:
        """What code adds to the answer in the brief or the report: the vote or the criteria, flags and sources."""
        whole = self.result.get("brief") or self.result.get("report") or ""
        answer = self.state.answer
        return whole.partition(f"\n\n{answer}")[2].strip() if answer else ""

    @property
    def document(self) -> dict[str, Any]:
        """What `--json` prints."""
        run, known = self.run, vars(self.state) | self.result
        return {
            "run": run.id,
            "kind": run.kind,
            "model": run.model,
            "status": run.status,
            "error": run.error,
            "waiting_for": self.waiting,
            "stop_reason": self.state.stop_reason,
            **{name: known.get(name, [] if name in LISTS else None) for name in FIELDS[run.kind]},
            "answer": self.answer,
            "claims": self.state.claims,
            "earlier": self.state.earlier,
            "warnings": [*run.warnings, *self.state.warnings],
            "usage": self.usage,
            "usage_by_model": self.spent_on,
        }


def thread(run: Run) -> RunnableConfig:
    return {"configurable": {"thread_id": run.id}}


@contextmanager
def opened(run: Run, machine: Machine) -> Iterator[Graph]:
    if not run.database.exists():  # SQLite would make an empty one, and the run would be paid for again
        raise _lost(run, "is missing")
    try:
        with closing(sqlite3.connect(run.database, check_same_thread=False, timeout=30)) as connection:
            yield machine.graph(SqliteSaver(connection, serde=CompressingSerializer()))
    except sqlite3.OperationalError as error:
        raise cannot_save(error) from error
    except (sqlite3.DatabaseError, ZstdError) as error:
        raise _lost(run, f"is damaged ({error})") from error


def _lost(run: Run, how: str) -> RunError:
    return RunError(f"{run.database} {how}. Restore it, or: convener delete {run.id}")


def read(run: Run, machine: Machine | None = None, graph: Graph | None = None) -> Saved:
    machine = machine or Machine(run.kind)
    if graph is None:
        with opened(run, machine) as graph:
            return read(run, machine, graph)
    snapshot = graph.get_state(thread(run))
    state = machine.state(snapshot.values)
    spent = dict(state.spent)
    spent_on = state.spent_on or ({run.model: state.used} if spent else {})  # format 1 had one model
    assert isinstance(graph.checkpointer, SqliteSaver)
    checkpoint = graph.checkpointer.get_tuple(snapshot.config)
    if checkpoint is None and run.usage and run.usage["calls"]:
        raise _lost(run, "has been emptied")
    unfinished = {
        task.id: task.name for task in snapshot.tasks if task.name in snapshot.next and not task.result
    }
    for entry in entries(checkpoint.pending_writes if checkpoint else None):
        if step := unfinished.get(entry["step"]):
            spent = add_up(spent, [{step: total(entry["charges"])}])
            spent_on = add_up(
                spent_on, [{each.get("model", run.model): total([each])} for each in entry["charges"]]
            )
    waiting = next((pause.value for pause in snapshot.interrupts), None)
    ended = bool(state.setup) and not snapshot.tasks
    if ended and run.status != "running":  # it may have died between its last checkpoint and its record
        run.status, run.error, run.stop_reason = "finished", None, state.stop_reason
    result = machine.result(state) if state.setup else {FIELDS[run.kind][0]: run.subject}
    return Saved(run, state, result, spent, spent_on, waiting, checkpoint is not None, ended)
