"""Estimating, starting, resuming, loading and deleting. Bad input raises InputError, and leaves no trace."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from ..services.settings import Settings, home, public_url
from ..state.errors import InputError, RunError
from ..state.inputs import Caps
from ..state.records import Estimate
from .options import Options
from .request import INPUTS, SUBJECTS, Request
from .roles import assigned, council_seats
from .store import Damaged, Kind, Run, find, id_of

if TYPE_CHECKING:
    from .job import Job
    from .saved import Saved

Announce = Callable[[Run, Mapping[str, Any], Settings], None]
_quiet: Announce = lambda run, given, settings: None  # noqa: E731


def estimate(request: Request, options: Options, announce: Announce = _quiet) -> tuple[Run, Estimate]:
    """The run as it would be, and what it would use. Nothing is stored."""
    run, given = _new(request, options)
    with options.equip(run, settings := options.settings()) as kind:
        figures = kind.estimate(given)
    announce(run, given, settings)
    return run, figures


def start(request: Request, options: Options, attended: bool = False, announce: Announce = _quiet) -> "Job":
    """`announce` is called before the engine loads. An `attended` job stays open for `answer`."""
    run, given = _new(request, options)
    equipped = options.equip(run, settings := options.settings())
    announce(run, given, settings)
    with ExitStack() as held:
        held.enter_context(run.created_with(given))
        kind = held.enter_context(equipped)
        from .job import Job

        return Job(run, kind, held, lambda saved: given, attended, kind.estimate(given))


def resume(
    name: str, options: Options, *, say: str | None = None, caps: Mapping[str, Any] = {},
    more: Request | None = None, attended: bool = False, announce: Announce = _quiet,
) -> "Job":  # fmt: skip
    """`say` answers a waiting run, or puts a follow-up to one that has ended.

    `more` holds documents to add, and for an extraction `columns`, `drop_columns`, `limit`, `corrections` or `retry`.
    """
    run, asked = find(name), Caps.parse(caps).model_dump(exclude_none=True)
    for cap in asked.keys() - INPUTS[run.kind].model_fields.keys():
        raise InputError(f"--{cap.replace('_', '-')} does not apply to a {run.kind} run. Leave it out.")
    more = more or Request(run.kind, {})
    added = _checked(run.kind, more.input)
    run.warnings, run.paths = [*dict.fromkeys([*run.warnings, *more.warnings])], run.paths | more.paths
    with ExitStack() as held:
        held.enter_context(run.driving())
        before = run.model, run.models
        if options.models:
            _reassign(run, options.models)
        equipped = options.equip(run, settings := options.settings(run))
        first = run.input
        documents = [*first.get("documents", []), *added.get("documents", [])]
        announce(run, first | {"documents": documents}, settings)
        kind = held.enter_context(equipped)
        from .job import Job
        from .resuming import Resumption

        resumption = Resumption(kind, say, asked, added, is_repriced=(run.model, run.models) != before)
        return Job(run, kind, held, resumption.next_input, attended)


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
        warn(f"The record of run {run_id} is damaged, so any points of it on a Qdrant server stay there.")
    with run.driving():
        if run.qdrant_url:
            _forget_points(run, warn)
        _forget_cached(run, warn)
        run.delete()
    return run.id


def _forget_points(run: Run, warn: Callable[[str], None]) -> None:
    from ..services.retrieval import connect, forget

    settings = Settings.for_storage()
    try:
        if public_url(settings.qdrant_url or "") != run.qdrant_url:
            raise RunError("QDRANT_URL does not name that server now.")
        forget(connect(settings), run.id)
    except RunError as error:
        warn(f"The points of run {run.id} stay on {run.qdrant_url}. {error}")


def _forget_cached(run: Run, warn: Callable[[str], None]) -> None:
    from ..services.readers import forget_scans
    from ..services.retrieval import forget_vectors

    try:
        forget_vectors(home(), run.id)
    except RunError as error:
        warn(str(error))
    with suppress(InputError, RunError):  # a damaged run can still be deleted
        given = run.input
        if memory := given.get("memory"):
            cure = "To remove them all: convener memory clear NAME"
            warn(f'The memory "{memory}" keeps this run\'s results. {cure}')
        forget_scans(given.get("documents", []))
        if (home() / "ocr").exists():  # a resume may have added some
            forget_scans(load(run.id).state.library)


def _new(request: Request, options: Options) -> tuple[Run, dict[str, Any]]:
    kind, subject = request.kind, SUBJECTS[request.kind]
    given = _checked(kind, request.input)
    if not (text := given.get(subject) or INPUTS[kind].parse(given).implied_subject):
        raise InputError(f"There is no {subject}. Give one{', or columns' * (kind == 'extract')}.", subject)
    if seats := council_seats(options.council if kind == "panel" else ()):
        members = [{"name": name, "description": "Gives an independent answer."} for name in seats]
        given = _checked(kind, given | {"guests": [*given.get("guests", []), *members]})
    models = assigned(seats | dict(options.models), kind, given.get("guests", []))
    council = [models[name] for name in seats]
    run = Run(kind, text, models=models, council=council, warnings=request.warnings, paths=request.paths)
    return run, given


def _checked(kind: Kind, given: Mapping[str, Any]) -> dict[str, Any]:
    return INPUTS[kind].parse(given).model_dump(exclude_unset=True)


def _reassign(run: Run, models: Mapping[str, str]) -> None:
    guests = load(run.id).document.get("guests") or run.input.get("guests", [])  # with those proposed
    run.models = run.models | assigned(models, run.kind, guests)
    run.council = [run.models[name] for name in council_seats(run.council)]
