"""The decorator that makes a LangGraph node of `function(state, step)`, for sync and async callers alike."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache, partial
from typing import Any, get_type_hints

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.pregel._read import ChannelRead
from langgraph.runtime import get_runtime

from ...services.budget import Account, Journal
from ...services.bundle import Services
from ...services.threads import Cancel, current_cancel, spawn
from ...state.channels import add_up, overwrite
from ...state.run import RunState, Setup
from ...state.usage import total, usage
from .funding import allowance
from .intake import within_caps
from .step import Step


def node(function: Callable[..., Mapping[str, Any]]) -> Callable[..., Runnable[Any, Any]]:
    """`decorated(services, **options)` gives the node. Options and a `Send`'s payload arrive as keywords.

    The node gets a budget and a journal. What it spends, learns and warns of joins its update.
    """

    def bind(services: Services, **options: Any) -> Runnable[Any, Any]:
        work = partial(_run, partial(function, **options), get_type_hints(function)["state"], services)

        def run(state: Any, config: RunnableConfig) -> dict[str, Any]:
            return work(state, config, current_cancel.get() or Cancel())

        async def run_in_thread(state: Any, config: RunnableConfig) -> dict[str, Any]:
            # LangGraph would give all sync nodes of all runs a handful of threads between them.
            cancel = Cancel()
            running = asyncio.wrap_future(spawn(lambda: work(state, config, cancel)))
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                cancel.set()
                running.add_done_callback(lambda done: done.exception())
                await asyncio.wait([running], timeout=1)  # it saves what it has spent
                raise

        return RunnableLambda(run, run_in_thread, name=function.__name__.removesuffix("_"))

    return bind


def _run(
    function: Callable[..., Mapping[str, Any]], kind: type[RunState], services: Services,
    state: Any, config: RunnableConfig, cancel: Cancel,
) -> dict[str, Any]:  # fmt: skip
    cancel.check()
    current_cancel.set(cancel)  # for a subgraph's nodes
    payload = {}
    if not isinstance(
        state, RunState
    ):  # a `Send` carries an id alone, or each would store a copy of the state
        payload, state = state, kind(**ChannelRead.do_read(config, select=[*_channels(kind)]))
    stored = state.setup
    state.setup = within_caps(stored, services.caps)  # at every step, since a caller can edit the state
    step, goes_on = _step(state, services, config, cancel), False
    try:
        update = dict(function(state, step, **payload))
        goes_on = "output" not in update
    finally:
        if not goes_on:  # it has failed, paused or ended
            services.release(state.setup.key)
    return _writes(config.get("metadata", {})["langgraph_node"], update, state, stored, step)


def _step(state: RunState, services: Services, config: RunnableConfig, cancel: Cancel) -> Step:
    runtime, configurable = get_runtime(), config.get("configurable", {})
    saver = configurable.get(CONFIG_KEY_CHECKPOINTER)
    journal = Journal(saver if isinstance(saver, BaseCheckpointSaver) else None, runtime.execution_info)
    account = Account(
        runtime.stream_writer, cancel, journal, learned=dict(state.learned), warnings=[*state.warnings]
    )
    if state.setup:
        account.budget.limit = allowance(state)
    user = getattr(configurable.get("langgraph_auth_user"), "identity", None)
    thread = configurable.get("thread_id")
    return Step(services, account, thread and str(thread), None if user == "anonymous" else user)


def _writes(name: str, update: dict[str, Any], state: RunState, stored: Setup, step: Step) -> dict[str, Any]:
    """An update as plain JSON, with the step's accounts."""
    restart, output, account = update.pop("restart", False), update.pop("output", None), step.account
    old, setup = type(state)() if restart else state, update.get("setup", state.setup)
    if "setup" in update:
        before = {} if restart else stored.model_dump(mode="json")
        now = setup.model_dump(mode="json")
        update["setup"] = {key: value for key, value in now.items() if restart or before[key] != value}
    by_model = add_up({}, [{charge.get("model", "unknown"): total([charge])} for charge in account.charges])
    records = {
        "spent": {name: account.spent} if account.spent != usage() else {},
        "spent_on": by_model,
        "learned": {key: value for key, value in account.learned.items() if old.learned.get(key) != value},
        "warnings": [warning for warning in account.warnings if warning not in old.warnings],
        "shown": [part for at, part in enumerate(step.shown) if part not in (*old.shown, *step.shown[:at])],
        "pages": step.pages,
    }
    update |= {key: value for key, value in records.items() if value}
    if restart:
        for key, folds in _channels(type(state)).items():
            if key != "messages":
                value = update.get(key, getattr(old, key))
                update[key] = overwrite(value) if folds else value
    used = total([old.used, account.spent])
    if "setup" in update or records["spent"]:
        account.emit({"event": "usage", "usage": used, "ceiling": setup.ceiling})
    if output is not None:
        update |= output | {"usage": used, "usage_by_model": add_up(old.spent_on, [by_model])}
    return update


@cache
def _channels(kind: type[RunState]) -> dict[str, bool]:
    """Those that last, and whether each has a reducer."""
    lasting = (each for each in fields(kind) if each.name != "remaining_steps" and not each.metadata)
    return {each.name: hasattr(each.type, "__metadata__") for each in lasting}
