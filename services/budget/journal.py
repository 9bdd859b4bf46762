"""Calls that a step has finished, saved before the step itself finishes.

LangGraph saves a node's update when the node returns. A node may make many calls, and one that
fails or is killed halfway must neither forget what it spent nor pay for it again. So each call is
put among the checkpoint's pending writes, under a task id of its own that LangGraph passes over.
"""

from typing import Any, NotRequired
from uuid import UUID, uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.runtime import ExecutionInfo

from ...state.records import Usage

CHANNEL = "convener:journal"
CALLER = str(UUID(int=0))  # LangGraph's NULL_TASK_ID


class Charge(Usage):
    model: NotRequired[str]  # format 1 lacks it


class Journal:
    def __init__(
        self, saver: BaseCheckpointSaver[Any] | None = None, at: ExecutionInfo | None = None
    ) -> None:
        self.results: dict[str, Any] = {}
        self.charges: list[Charge] = []
        self._saver, self._loaded = saver if at else None, False
        self._step = at.task_id if at else ""
        self._checkpoint: RunnableConfig = {}
        if at:
            self._checkpoint["configurable"] = {
                "thread_id": at.thread_id,
                "checkpoint_ns": at.checkpoint_ns.rpartition("|")[0],  # the graph's, less the node's own part
                "checkpoint_id": at.checkpoint_id,
            }

    def load(self) -> list[Charge]:
        """Read what earlier attempts saved, once. Returns their charges."""
        if self._loaded or not self._saver:
            return []
        self._loaded = True
        try:
            saved = self._saver.get_tuple(self._checkpoint)
        except NotImplementedError:  # an async-only saver, which then keeps whole steps alone
            self._saver = None
            return []
        for entry in entries(saved.pending_writes if saved else None):
            if entry["step"] == self._step:
                self.charges += entry["charges"]
                self.results[entry["key"]] = entry["result"]
        return self.charges

    def write(self, key: str | None, result: Any, charges: list[Charge]) -> None:
        if self._saver:
            entry = {"step": self._step, "key": key, "result": result, "charges": charges}
            self._saver.put_writes(self._checkpoint, [(CHANNEL, entry)], str(uuid4()))
        self.charges += charges


def entries(pending_writes: list[tuple[str, str, Any]] | None) -> list[dict[str, Any]]:
    return [*written(pending_writes, CHANNEL).values()]


def written(pending_writes: list[tuple[str, str, Any]] | None, channel: str) -> dict[str, Any]:
    """By task id. A caller's `Command.update` can name any channel, but is always stored under one id."""
    return {task: value for task, name, value in pending_writes or [] if name == channel and task != CALLER}
