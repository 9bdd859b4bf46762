"""Estimating, starting, resuming, loading and deleting. Bad input raises InputError, and leaves no trace."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from ..services.settings import Settings, public_url
from ..state.errors import InputError, RunError
from ..state.inputs import Caps
from ..state.records import Usage
from .options import Options
from .request import INPUTS, SUBJECTS, Request
from .store import Damaged, Run, find, id_of

if TYPE_CHECKING:
    from .job import Job
    from .saved import Saved

Announce = Callable[[Run, Mapping[str, Any]], None]
_quiet: Announce = lambda run, given: None  # noqa: E731


def estimate(request: Request, options: Options) -> tuple[Run, dict[str, Usage]]:
    """The run as it would be, and what it would use. Nothing is stored."""
    run, given = _new(request)
    with options.equip(run, options.settings()) as machine:
        return run, machine.estimate(given)


def start(request: Request, options: Options, attended: bool = False, announce: Announce = _quiet) -> "Job":
    """`announce` is called before the engine loads. An `attended` job stays open for `answer`."""
    run, given = _new(request)
    equipped = options.equip(run, options.settings())
    announce(run, given)
    with ExitStack() as held:
        held.enter_context(run.created_with(given))
        machine = held.enter_context(equipped)
        from .job import Job

        return Job(run, machine, held, lambda saved: given, attended, machine.estimate(given))


def resume(
    name: str, options: Options, *, say: str | None = None, caps: Mapping[str, Any] = {},
    attended: bool = False, announce: Announce = _quiet,
) -> "Job":  # fmt: skip
    """`say` answers a waiting run, or puts a follow-up to one that has ended."""
    run, asked = find(name), Caps.parse(caps).model_dump(exclude_none=True)
    for cap in asked.keys() - INPUTS[run.kind].model_fields.keys():
        raise InputError(f"--{cap.replace('_', '-')} does not apply to a {run.kind} run. Leave it out.")
    with ExitStack() as held:
        held.enter_context(run.driving())
        model, equipped = run.model, options.equip(run, options.settings(run))
        announce(run, run.input)
        machine, repriced = held.enter_context(equipped), run.model != model
        from .job import Job
        from .resuming import next_input

        return Job(run, machine, held, partial(next_input, machine, say, asked, repriced), attended)


def load(name: str) -> "Saved":
    run = find(name)
    from .saved import read

    return read(run)


def delete(name: str, warn: Callable[[str], None]) -> str:
    """Returns the run's id."""
    run_id = id_of(name)
    try:
        run = find(run_id)
    except Damaged:
        run = Run("panel", "", run_id)
        warn(
            f"The record of run {run_id} is damaged, so any points that it has on a Qdrant server stay there."
        )
    with run.driving():
        if run.qdrant_url:
            from ..services.retrieval import connect, forget

            settings = Settings.read({"CONVENER_MODEL": "local", "CONVENER_EMBEDDINGS": "local"})
            try:
                if public_url(settings.qdrant_url or "") != run.qdrant_url:
                    raise RunError("QDRANT_URL does not name that server now.")
                forget(connect(settings), run.id)
            except RunError as error:
                warn(f"The points of run {run.id} stay on {run.qdrant_url}. {error}")
        run.delete()
    return run.id


def _new(request: Request) -> tuple[Run, dict[str, Any]]:
    kind, subject = request.kind, SUBJECTS[request.kind]
    given = INPUTS[kind].parse(request.input).model_dump(exclude_unset=True)
    if not given.get(subject):
        raise InputError(f"There is no {subject}. Give one.")
    return Run(kind, given[subject], warnings=request.warnings), given
