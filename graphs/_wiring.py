"""How a plain function `node(state, step)` becomes a LangGraph node, for sync and async callers alike."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from dataclasses import field, fields, make_dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.channels import EphemeralValue
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER, START
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel._read import ChannelRead
from langgraph.runtime import get_runtime
from langgraph.types import Checkpointer
from pydantic import create_model

from ..nodes.common.budget import allowance
from ..nodes.common.intake import within
from ..nodes.common.step import Step
from ..services.budget import Account, Journal
from ..services.bundle import Services
from ..services.threads import Cancel, current_cancel, spawn
from ..state import limits
from ..state.channels import replace
from ..state.inputs import RunInput
from ..state.run import Update
from ..state.usage import total, usage

Graph = CompiledStateGraph[Any, None, Any, Any]
Node = Callable[..., Update]

# Above any run that the input allows: our own caps end a run, and LangGraph's never does.
STEP_LIMIT = 10 * max(limits.TURNS, limits.TASKS)


class Wiring:
    def __init__(self, state: type, input_model: type[RunInput], output: type, services: Services) -> None:
        self._state, self._services = state, services
        self._kept = [kept.name for kept in fields(state)]
        self._given = [name for name in input_model.model_fields if name not in self._kept]
        # Input and output that the state does not keep last for one step. So documents are not
        # saved at every step, and a second input on a thread is never mixed with the first.
        passing = dict.fromkeys(
            name for name in (*self._given, *output.__annotations__) if name not in self._kept
        )
        channels = [(name, Annotated[Any, EphemeralValue], field(default=None)) for name in passing]
        self._whole = make_dataclass(state.__name__, channels, bases=(state,), kw_only=True)
        # Studio offers a chat where `messages` has LangChain's type, which is slow to import.
        messages = (list[AnyMessage], input_model.model_fields["messages"])
        served = create_model(input_model.__name__, __base__=input_model, messages=messages)
        self._graph: StateGraph[Any, None, Any, Any] = StateGraph(
            self._whole, input_schema=served, output_schema=output
        )

    def first(self, name: str, node: Node, **options: Any) -> None:
        self._add(name, partial(node, **options), self._whole)
        self.edges(START, name)

    def node(self, name: str, node: Node, **options: Any) -> None:
        self._add(name, partial(node, **options), self._state)

    def edges(self, *path: str) -> None:
        for start, end in pairwise(path):
            self._graph.add_edge(start, end)

    def route(
        self, start: str, router: Callable[[Any], Hashable | Sequence[Any]], ends: Sequence[str]
    ) -> None:
        async def at_once(state: Any) -> Any:  # spares an async caller the trip to a thread
            return router(state)

        self._graph.add_conditional_edges(start, RunnableLambda(router, at_once), list(ends))

    def compile(self, name: str, checkpointer: Checkpointer) -> Graph:
        graph = self._graph.compile(checkpointer, name=name)
        return graph.with_config(recursion_limit=STEP_LIMIT, max_concurrency=limits.PARALLEL + 8)

    def _add(self, name: str, node: Node, schema: type) -> None:
        def run(state: Any, config: RunnableConfig) -> Update:
            return self._run(name, node, state, config, current_cancel.get() or Cancel())

        async def run_in_thread(state: Any, config: RunnableConfig) -> Update:
            # LangGraph would give all sync nodes of all runs a handful of threads between them.
            cancel = Cancel()
            running = asyncio.wrap_future(spawn(lambda: self._run(name, node, state, config, cancel)))
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                cancel.set()
                running.add_done_callback(lambda done: done.exception())
                await asyncio.wait([running], timeout=1)  # it saves what it has spent
                raise

        self._graph.add_node(name, RunnableLambda(run, run_in_thread, name=name), input_schema=schema)

    def _run(self, name: str, node: Node, state: Any, config: RunnableConfig, cancel: Cancel) -> Update:
        cancel.check()
        arguments = {}
        if isinstance(state, dict):  # a `Send` carries an id alone, or each would store a copy of the state
            arguments, kept = state, [name for name in self._kept if name != "remaining_steps"]
            state = self._state(**ChannelRead.do_read(config, select=kept))
        step = self._step(state, config, cancel)
        goes_on = False
        try:
            update = node(state, step, **arguments)
            goes_on = not _is_last(update)
        finally:
            if not goes_on:  # it has ended, failed or paused
                self._services.release(state.setup.get("key"))
        return _with_accounts(name, update, state, step.account)

    def _step(self, state: Any, config: RunnableConfig, cancel: Cancel) -> Step:
        runtime, configurable = get_runtime(), config.get("configurable", {})
        saver = configurable.get(CONFIG_KEY_CHECKPOINTER)
        journal = Journal(saver if isinstance(saver, BaseCheckpointSaver) else None, runtime.execution_info)
        account = Account(
            runtime.stream_writer, cancel, journal, learned=dict(state.learned), warnings=[*state.warnings]
        )
        if state.setup:
            # At every step, since a caller can also edit the state.
            state.setup = state.setup | within(self._services.caps, state.setup)
            account.budget.limit = allowance(state.setup, state.used)
        given = {name: getattr(state, name) for name in self._given} if isinstance(state, self._whole) else {}
        user = getattr(configurable.get("langgraph_auth_user"), "identity", None)
        thread = configurable.get("thread_id")
        return Step(
            self._services, account, given, thread and str(thread), None if user == "anonymous" else user
        )


def _with_accounts(name: str, update: Update, state: Any, account: Account) -> Update:
    """Add what a step has spent, learned and warned of, so that no node has to."""
    afresh = "__overwrite__" in update.get("setup", ())
    spent = account.spent
    records = {
        "spent": {name: spent} if spent != usage() else {},
        "learned": {
            key: value for key, value in account.learned.items() if afresh or state.learned.get(key) != value
        },
        "warnings": [warning for warning in account.warnings if afresh or warning not in state.warnings],
    }
    update |= {key: replace(value) if afresh else value for key, value in records.items() if value or afresh}
    used = spent if afresh else total([state.used, spent])
    if "setup" in update or records["spent"]:
        setup = update["setup"]["__overwrite__"] if afresh else update.get("setup", state.setup)
        account.emit({"event": "usage", "usage": used, "ceiling": setup["ceiling"]})
    return update | ({"usage": used} if _is_last(update) else {})


def _is_last(update: Update) -> bool:
    """Only the brief and the report go into the chat."""
    return "messages" in update
