"""A stored run, read back through its graph."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import zstandard
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from ..graphs._kinds import GraphKind
from ..services.budget import METER, Meter
from ..state.errors import RunError
from ..state.events import Waiting
from ..state.internals import Graph, Log
from ..state.records import Answer, Usage
from .migrations import migrate
from .request import SUBJECTS
from .store import FORMAT, Run, cannot_save

FIELDS = {
    "panel": ["topic", "question", "seed", "director", "guests", "openings", "points", "findings",
              "transcript", "brief", "open_questions", "vote", "tables"],
    "tasks": ["objective", "criteria", "tasks", "tables", "report"],
    "extract": ["question", "table", "estimate", "report"],
}  # fmt: skip
LISTS = {"guests", "open_questions"}
LARGE = 4096  # bytes
COMPRESSED = "+zstd"


class CompressingSerializer(JsonPlusSerializer):
    """A document passes through several channels."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return (kind + COMPRESSED, zstandard.compress(data)) if len(data) > LARGE else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, stored = data
        if kind.endswith(COMPRESSED):
            data = kind.removesuffix(COMPRESSED), zstandard.decompress(stored)
        return super().loads_typed(data)


@dataclass
class Saved:
    run: Run
    state: Any  # a RunState of the run's kind, whose setup is empty if the first step never finished
    meter: Meter
    waiting: Waiting | None
    started: bool
    ended: bool

    @property
    def usage(self) -> Usage:
        return self.meter.usage

    @property
    def answer(self) -> Answer | None:
        """The latest that was finished, whatever has happened to the run since."""
        return self.state.latest

    @property
    def result(self) -> dict[str, Any]:
        return self.state.result if self.state.setup else {SUBJECTS[self.run.kind]: self.run.subject}

    @property
    def follow_up(self) -> str | None:
        """The question that the answer is to, where that is not the first one."""
        question = self.answer["question"] if self.answer else self.state.goal
        return question if question != self.state.subject else None

    @property
    def warnings(self) -> list[str]:
        of_the_answer = self.answer.get("warnings", []) if self.answer else []
        return [*dict.fromkeys([*self.run.warnings, *of_the_answer, *self.state.warnings])]

    @property
    def document(self) -> dict[str, Any]:
        """What `--json` prints."""
        run, known = self.run, vars(self.state) | self.result
        known["vote"] = self._without_notes(known.get("vote"))
        fields = {name: known.get(name, [] if name in LISTS else None) for name in FIELDS[run.kind]}
        return {
            "run": run.id,
            "kind": run.kind,
            "model": run.model,
            "status": run.status,
            "error": run.error,
            "waiting_for": self.waiting,
            "stop_reason": self.state.stop_reason,
            **{name: None if value == "" else value for name, value in fields.items()},
            "answer": self.state.answer or None,
            "claims": self.state.claims,
            "coverage": self.answer and self.answer.get("coverage"),
            "queries": self.state.queries,
            "earlier": [each | {"vote": self._without_notes(each["vote"])} for each in self.state.earlier],
            "warnings": self.warnings,
            "usage": self.usage,
            "usage_by_model": self.meter.by_model,
        }

    def _without_notes(self, vote: Any) -> Any:
        """The reason that a guest with private notes gives may quote them."""

        def public(ballots: dict[str, Any]) -> dict[str, Any]:
            return {
                name: ballot | {"reason": ""} if self.state.guest(name)["notes"] else ballot
                for name, ballot in ballots.items()
            }

        return vote and vote | {when: public(vote[when]) for when in ("before", "after")}


def thread(run: Run) -> RunnableConfig:
    return {"configurable": {"thread_id": run.id}}


@contextmanager
def opened(run: Run, kind: GraphKind, *, to_write: bool = False) -> Iterator[Graph]:
    """A run of an older format is migrated in memory, and takes the file's place only if it is to be written."""
    if not run.database.exists():  # SQLite would make an empty one, and the run would be paid for again
        raise _lost(run, "is missing")
    try:
        with _connected(run.database) as file, _connected(":memory:") as copy:
            if is_old := run.format < FORMAT:
                file.conn.backup(copy.conn)
                migrate(run, copy, kind.graph(copy))
            if is_old and to_write:
                copy.conn.backup(file.conn)
                run.format = FORMAT
                run.save()
            yield kind.graph(copy if is_old and not to_write else file)
    except sqlite3.OperationalError as error:
        raise cannot_save(error) from error
    except (sqlite3.DatabaseError, zstandard.ZstdError) as error:
        raise _lost(run, f"is damaged ({error})") from error


def read(run: Run, kind: GraphKind | None = None, graph: Graph | None = None) -> Saved:
    kind = kind or GraphKind(run.kind)
    if graph is None:
        with opened(run, kind) as graph:
            return read(run, kind, graph)
    snapshot = graph.get_state(thread(run))
    state, started = kind.state(snapshot.values), snapshot.created_at is not None
    if not started and run.usage and run.usage["calls"]:
        raise _lost(run, "has been emptied")
    assert isinstance(graph.checkpointer, SqliteSaver)
    meter = Meter().open(Log.of_thread(graph.checkpointer, run.id, METER))
    waiting = next((pause.value for pause in snapshot.interrupts), None)
    ended = bool(state.setup) and not snapshot.tasks
    if ended and run.status != "running":  # it may have died between its last checkpoint and its record
        run.status, run.error, run.stop_reason = "finished", None, state.stop_reason
    return Saved(run, state, meter, waiting, started, ended)


@contextmanager
def _connected(database: Any) -> Iterator[SqliteSaver]:
    with closing(sqlite3.connect(database, check_same_thread=False, timeout=30)) as connection:
        yield SqliteSaver(connection, serde=CompressingSerializer())


def _lost(run: Run, how: str) -> RunError:
    return RunError(f"{run.database} {how}. Restore it, or: convener delete {run.id}")
