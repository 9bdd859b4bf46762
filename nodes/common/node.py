"""The decorator that makes a LangGraph node of `function(state, step)`, for sync and async callers alike."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import cache, partial
from traceback import walk_tb
from typing import Any, get_type_hints

from langchain_core.runnables import Runnable, RunnableConfig

from ...services.budget import Account, Journal
from ...services.bundle import Services
from ...services.threads import Cancel, current_cancel, spawn
from ...state.errors import MALFORMED, InputError, nonsense
from ...state.internals import Place, callers_loop, overwrite, read_channels
from ...state.run import RunState, Setup
from .intake import within_caps
from .invocation import Invocation
from .step import Step

FIRST = ("cast", "plan", "columns")  # the steps that need no run under way
JOURNAL = "convener:journal"

# Set by a node that runs a subgraph: the account that the subgraph's steps spend from.
lent_account: ContextVar[tuple[Services, Account] | None] = ContextVar("lent_account", default=None)


def node(function: Callable[..., Mapping[str, Any]]) -> Callable[..., Runnable[Any, Any]]:
    """`decorated(services, **options)` gives the node. Options and a `Send`'s payload arrive as keywords.

    What the step warns of and reads joins its update. If a call found no room, so does the stop.
    """
    name = function.__name__.removesuffix("_")
    return lambda services, **options: Node(name, partial(_run, function, options, services))


class Node(Runnable[Any, dict[str, Any]]):
    """A `RunnableLambda` would trace each step a second time, and parse its source at each compile."""

    def __init__(self, name: str, work: Callable[[Any, Any, Cancel], dict[str, Any]]) -> None:
        self.name, self._work = name, work

    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> dict[str, Any]:
        return self._work(input, config, current_cancel.get() or Cancel())

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> dict[str, Any]:
        # LangGraph would give all sync nodes of all runs a handful of threads between them.
        cancel = Cancel()
        callers_loop.set(asyncio.get_running_loop())
        running = asyncio.wrap_future(spawn(lambda: self._work(input, config, cancel)))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            cancel.set()
            running.add_done_callback(lambda done: done.exception())
            await asyncio.wait([running], timeout=1)  # for replies that have just come
            raise


def _run(
    function: Callable[..., Mapping[str, Any]], options: Mapping[str, Any], services: Services,
    state: Any, config: RunnableConfig, cancel: Cancel,
) -> dict[str, Any]:  # fmt: skip
    cancel.check()
    current_cancel.set(cancel)  # for a subgraph's nodes
    (kind, keywords), place = _signature(function), Place.of(config)
    payload, needed = None, keywords - options.keys()
    # A `Send` carries an id alone, or each would store a copy of the state.
    if not isinstance(state, RunState):
        payload, state = state, kind(**read_channels(config, [*_channels(kind)]))
    is_in_order = state.setup or place.node in FIRST
    if needed != (set(payload) if isinstance(payload, dict) else set()) or not is_in_order:
        raise InputError(f'The run cannot go to "{place.node}" like this. Leave the routing to the graph.')
    stored, step = replace(state), _step(state, payload, services, place, cancel)
    workers = (payload is not None and step.account.meter.workers) or nullcontext()  # the operator's cap
    goes_on = False
    try:
        with workers:
            update = dict(function(state, step, **options, **(payload or {})))
        goes_on = "latest" not in update
        return _writes(update, stored, state.setup, step, is_branch=payload is not None)
    except MALFORMED as error:
        if isinstance(error, InputError) or not _is_ours(error):
            raise
        raise nonsense(f'the step "{place.node}"', f"{type(error).__name__}: {error}") from error
    finally:
        if not goes_on:  # it has failed, paused or ended
            services.release(state.setup)


def _step(state: RunState, payload: Any, services: Services, place: Place, cancel: Cancel) -> Step:
    invocation, lent = Invocation.at(place), lent_account.get()
    invocation.check(state, payload, place)
    outer = lent[1] if lent and lent[0].meters is services.meters else None
    account = replace(
        outer or Account(meter=invocation.meter(state, services, place), step=place.node),
        emit=place.emit,
        cancel=cancel,
        journal=Journal(place.step_log(JOURNAL), place.task),
        warnings=[*state.warnings],
        shown=[],
        cut_off=[],
    )
    if state.setup:
        state.setup = within_caps(state.setup, services.caps)
        if place.thread and state.setup.run != place.thread:  # it names the run's points in Qdrant
            state.setup = state.setup.but(run=place.thread)
        if services.caps.max_cost:
            services.check_prices()
        if not outer:
            account.hold_to(state.setup)
    return Step(services, account, place.task, place.thread, place.user, is_nested=bool(outer))


def _is_ours(error: Exception) -> bool:
    """Whether it was raised over the state, and not in the caller's own model, tool or selector."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    return frame.f_globals["__name__"].startswith(__name__.partition(".")[0] + ".")


def _writes(
    update: dict[str, Any], state: RunState, setup: Setup, step: Step, is_branch: bool
) -> dict[str, Any]:
    """An update as plain JSON, with what the step has gathered."""
    restart, meter, warnings = update.pop("restart", False), step.account.meter, step.account.warnings
    old, setup = type(state)() if restart else state, update.get("setup", setup)
    if "setup" in update:
        before = {} if restart else state.setup.model_dump(mode="json")
        now = setup.model_dump(mode="json")
        update["setup"] = {key: value for key, value in now.items() if restart or before[key] != value}
    if step.is_out_of_budget and not is_branch:
        update["stop_reason"] = update.get("stop_reason", old.stop_reason) or "budget"
    known = {tuple(part.values()) for part in old.shown} if step.account.shown else ()
    gathered = {
        "warnings": [warning for warning in warnings if warning not in old.warnings],
        "shown": [
            part
            for key, part in {tuple(p.values()): p for p in step.account.shown}.items()
            if key not in known
        ],
        "pages": step.pages,
        "queries": step.queries,
    }
    update |= {key: value for key, value in gathered.items() if value}
    if restart:
        for key, folds in _channels(type(state)).items():
            if key != "messages":
                value = update.get(key, getattr(old, key))
                update[key] = overwrite(value) if folds else value
    elif not {*old.warnings} <= {*warnings}:
        update["warnings"] = overwrite(warnings)
    if not step.is_nested and ("setup" in update or meter.by_model != old.spent_on):
        step.emit({"event": "usage", "usage": meter.usage, "ceiling": setup.ceiling})
        if not is_branch:  # the step that joins the branches reports for all
            update["spent_on"] = overwrite(meter.by_model)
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
