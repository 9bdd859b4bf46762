"""One call of a graph. Between two calls anyone may have edited the state; within one, only nodes write it."""

import threading
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.runtime import ExecutionInfo
from langgraph.types import StreamWriter

from ...services.budget import Book, Ledger, Tab
from ...services.bundle import Services
from ...state.errors import nonsense
from ...state.inputs import Caps
from ...state.run import RunState
from ...state.sense import check_branch, check_state

# The step that this code runs in, so that its subgraph spends from the same ledger.
_outer: ContextVar[tuple[Services, Tab] | None] = ContextVar("outer", default=None)
_requests: WeakKeyDictionary[Any, dict[str, "Request"]] = WeakKeyDictionary()
_lock = threading.Lock()


@dataclass
class Request:
    book: Book
    _tab: Tab | None = None
    _checked: bool = False
    _branches: dict[str, str] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, writer: StreamWriter, at: ExecutionInfo, saver: BaseCheckpointSaver[Any] | None) -> "Request":
        """LangGraph gives a call no id, but makes a stream writer for each, which lives as long as the call."""
        namespace = at.checkpoint_ns.rpartition("|")[0]
        with _lock:
            graphs = _requests.setdefault(writer, {})
            if namespace not in graphs:
                graphs[namespace] = cls(Book(saver, at.thread_id, namespace))
            return graphs[namespace]

    def check(self, state: RunState, payload: Any, at: ExecutionInfo) -> None:
        """The state that the call found, once, and each `Send`'s payload."""
        with self._lock:
            if not self._checked:
                check_state(state)
                self._checked = True
            if payload is not None:
                check_branch(state, payload)
                if self._branches.setdefault(f"{at.checkpoint_id} {payload}", at.task_id) != at.task_id:
                    raise nonsense(f"the branch {payload}", "it is sent twice")

    def tab(self, services: Services, at: ExecutionInfo) -> Tab:
        if (outer := _outer.get()) and outer[0].ledgers is services.ledgers:
            return replace(outer[1], request=None, step=at.task_id)
        with self._lock:
            self._tab = self._tab or self._open(services)
        tab = replace(self._tab, superstep=at.checkpoint_id, step=at.task_id)
        _outer.set((services, tab))
        return tab

    def _open(self, services: Services) -> Tab:
        if services.caps == Caps():
            return Tab()
        ledger = Ledger(services.caps)
        if self.book.saver:
            with _lock:
                ledger = services.ledgers.setdefault((self.book.thread, self.book.namespace), ledger)
        return Tab(ledger, self.book, ledger.open(self.book))
