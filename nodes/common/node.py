"""The decorator that makes a LangGraph node of `function(state, step)`, for sync and async callers alike."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cache, partial
from traceback import walk_tb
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
from ...state.errors import MALFORMED, InputError, nonsense
from ...state.run import RunState, Setup
from ...state.usage import total, usage
from .funding import allowance, check_prices
from .intake import within_caps
from .request import Request
from .step import Step

FIRST = ("cast", "plan")  # the steps that need no run under way


def node(function: Callable[..., Mapping[str, Any]]) -> Callable[..., Runnable[Any, Any]]:
    """`decorated(services, **options)` gives the node. Options and a `Send`'s payload arrive as keywords.

    The node gets a budget and a journal. What it spends, learns and warns of joins its update.
    """

    def bind(services: Services, **options: Any) -> Runnable[Any, Any]:
        work = partial(_run, function, options, services)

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
    function: Callable[..., Mapping[str, Any]], options: Mapping[str, Any], services: Services,
    state: Any, config: RunnableConfig, cancel: Cancel,
) -> dict[str, Any]:  # fmt: skip
    cancel.check()
    current_cancel.set(cancel)  # for a subgraph's nodes
    (kind, keywords), name = _signature(function), config.get("metadata", {})["langgraph_node"]
    payload, needed = None, keywords - options.keys()
    # A `Send` carries an id alone, or each would store a copy of the state.
    if not isinstance(state, RunState):
        payload, state = state, kind(**ChannelRead.do_read(config, select=[*_channels(kind)]))
    if needed != (set(payload) if isinstance(payload, dict) else set()) or not (state.setup or name in FIRST):
        raise InputError(f'The run cannot go to "{name}" like this. Leave the routing to the graph.')
    stored, step = replace(state), _step(state, payload, services, config, cancel)
    update: dict[str, Any] = {}
    has_returned = False
    try:
        _hold_to_the_caps(state, step)
        update = dict(function(state, step, **options, **(payload or {})))
        has_returned = True
    except MALFORMED as error:
        if isinstance(error, InputError) or not _is_ours(error):
            raise
        raise nonsense(f'the step "{name}"', f"{type(error).__name__}: {error}") from error
    finally:
        step.account.tab.close(finished=bool(update))
        if not has_returned or "output" in update:  # it has failed, paused or ended
            services.release(state.setup)
    return _writes(name, update, stored, state.setup, step)


def _step(state: RunState, payload: Any, services: Services, config: RunnableConfig, cancel: Cancel) -> Step:
    runtime, configurable = get_runtime(), config.get("configurable", {})
    saver = configurable.get(CONFIG_KEY_CHECKPOINTER)
    saver = saver if isinstance(saver, BaseCheckpointSaver) else None
    emit, at = runtime.stream_writer, runtime.execution_info
    assert at
    request = Request.of(emit, at, saver)
    request.check(state, payload, at)
    tab = request.tab(services, at)
    account = Account(
        emit,
        cancel,
        Journal(saver, at),
        learned=tab.believed(state.learned),
        warnings=[*state.warnings],
        tab=tab,
    )
    user = getattr(configurable.get("langgraph_auth_user"), "identity", None)
    thread = configurable.get("thread_id")
    return Step(services, account, thread and str(thread), None if user == "anonymous" else user)


def _hold_to_the_caps(state: RunState, step: Step) -> None:
    """The ledger refuses any call past a cap. This lets the step see that coming, and so end in good order."""
    if not state.setup:
        return
    state.setup = within_caps(state.setup, step.services.caps)
    if step.thread and state.setup.run != step.thread:  # it names the run's points in Qdrant
        state.setup = state.setup.but(run=step.thread)
    if step.services.caps.max_cost:
        check_prices(step)
    tab = step.account.tab
    missing = allowance(state, for_the_answer=True) - tab.room
    if tab.request and (missing.tokens >= 1 or missing.dollars > 1e-9):  # spent in a fork, or struck out
        hidden = usage(1, int(max(0, missing.tokens)), cost=max(0, missing.dollars))
        state.spent = add_up(state.spent, [{"elsewhere": hidden}])
    step.account.budget.limit = allowance(state)


def _is_ours(error: Exception) -> bool:
    """Whether it was raised over the state, and not in the caller's own model, tool or selector."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    return frame.f_globals["__name__"].startswith(__name__.partition(".")[0] + ".")


def _writes(name: str, update: dict[str, Any], state: RunState, setup: Setup, step: Step) -> dict[str, Any]:
    """An update as plain JSON, with the step's accounts."""
    restart, output, account = update.pop("restart", False), update.pop("output", None), step.account
    old, setup = type(state)() if restart else state, update.get("setup", setup)
    if "setup" in update:
        before = {} if restart else state.setup.model_dump(mode="json")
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
    account.tab.vouch_for(records["learned"])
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
def _signature(function: Callable[..., Any]) -> tuple[type[RunState], set[str]]:
    """The type of a node's state, and the keywords that it takes."""
    hints = get_type_hints(function)
    return hints["state"], hints.keys() - {"state", "step", "return"}


@cache
def _channels(kind: type[RunState]) -> dict[str, bool]:
    """Those that last, and whether each has a reducer."""
    lasting = (each for each in fields(kind) if each.name != "remaining_steps" and not each.metadata)
    return {each.name: hasattr(each.type, "__metadata__") for each in lasting}
