"""Starting and resuming runs. The engine is imported only after all that can be refused has been."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..services import mcp
from ..services.settings import Settings, public_url
from ..state.errors import InputError, RunError
from ..state.inputs import Caps
from . import formats, store
from .request import MODELS, SUBJECTS, Request
from .store import Run
from .views import wording
from .views.terminal import Terminal

if TYPE_CHECKING:
    from ..graphs._runs import Machine
    from .saved import Saved

EXIT = {"finished": 0, "failed": 1, "waiting": 3, "interrupted": 130}


def start(
    request: Request, docs: Sequence[Path], model: str | None, base_url: str | None, *,
    estimate: bool, as_json: bool, web: bool = False, mcp_file: Path | None = None,
) -> int:  # fmt: skip
    flags = {"CONVENER_MODEL": model, "OPENAI_BASE_URL": base_url}
    settings = Settings.read(request.settings | {name: value for name, value in flags.items() if value})
    servers = _servers(mcp_file)
    with Terminal(stderr=as_json) as view:
        if docs:
            from ..services.documents import load

            request.input["documents"] = [
                *request.input.get("documents", []),
                *load(docs, view.show, request.warnings.append),
            ]
            MODELS[request.kind].parse(request.input)
        for warning in request.warnings:
            view.show({"event": "warning", "text": warning})
        settings = _with_model(settings)
        run = Run(
            store.new_id(), request.kind, request.subject, settings.model or "", settings.embeddings,
            *_addresses(settings), web, mcp_file and str(mcp_file.absolute()), request.warnings,
        )  # fmt: skip
        if estimate:
            with _machine(run, settings, servers) as machine:
                return _print_estimate(machine.estimate(request.input), run, view, as_json)
        view.begin(run, request.input)
        try:
            run.create(request.input)
        except RunError as error:
            raise InputError(str(error)) from None
        try:
            with run.driving(), _resumable(run):
                run.save()
                with _machine(run, settings, servers) as machine:
                    view.say(wording.forecast(machine.estimate(request.input)), "dim")
                    return _drive(run, machine, view, as_json, lambda saved: request.input)
        except InputError:
            run.delete()  # no model was called, so there is nothing to keep
            raise


def resume(
    name: str,
    say: str | None,
    flags: Mapping[str, Any],
    model: str | None,
    base_url: str | None,
    as_json: bool,
) -> int:
    run = store.find(name)
    caps = Caps.parse(flags).model_dump(exclude_none=True)
    for cap in caps.keys() - MODELS[run.kind].model_fields.keys():
        raise InputError(f"--{cap.replace('_', '-')} does not apply to a {run.kind} run. Leave it out.")
    with run.driving(), Terminal(stderr=as_json) as view:
        settings = _with_model(_own_settings(run, model, base_url))
        repriced = settings.model != run.model
        run.model, (run.base_url, _) = settings.model or "", _addresses(settings)
        servers = _servers((run.mcp and Path(run.mcp)) or None)
        view.begin(run, run.input)
        with _resumable(run), _machine(run, settings, servers) as machine:
            return _drive(
                run, machine, view, as_json, lambda saved: _next_input(saved, machine, say, caps, repriced)
            )


def _drive(
    run: Run, machine: "Machine", view: Terminal, as_json: bool, choose_input: Callable[["Saved"], Any]
) -> int:
    from . import driver, saved
    from .views.replay import replay

    with saved.opened(run, machine) as graph:
        result = saved.read(run, machine, graph)
        given = choose_input(result)
        for event in replay(result, with_ending=given is None):
            view.show(event)
        if given is None and result.ended:
            run.save()
        else:
            result = driver.drive(
                run, machine, graph, given, view, view.ask if sys.stdin and sys.stdin.isatty() else None
            )
    view.end(run, result.waiting)
    if as_json:
        print_json(result.document)
    return EXIT[run.status]


def _next_input(
    saved: "Saved", machine: "Machine", say: str | None, caps: dict[str, Any], repriced: bool
) -> Any:
    """What takes the run on from where it stands. On another model, its ceiling is worked out anew."""
    from langgraph.types import Command

    run = saved.run
    if saved.ended:
        if say is not None and not say.strip():
            raise InputError("--say is empty. Give the follow-up in words.")
        if say or caps:  # refused here, a follow-up leaves no trace on the thread
            MODELS[run.kind].parse({SUBJECTS[run.kind]: say})
            machine.continued(saved.state, caps, say or "")
        return caps | ({"messages": [{"role": "user", "content": say}]} if say else {}) or None
    if say is not None and not saved.waiting:
        raise InputError(f"Run {run.id} is not waiting for anyone. First finish it: convener resume {run.id}")
    if not saved.started:
        run.save_input(run.input | caps)
        return run.input
    if not saved.state.setup:  # the first step has yet to take the input in
        return Command(update=caps) if caps else None
    update = {"setup": machine.continued(saved.state, caps)} if caps or repriced else None
    return Command(update=update, resume=say) if update or say is not None else None


def _own_settings(run: Run, model: str | None, base_url: str | None) -> Settings:
    """The run's own model and servers, whatever the environment now says. Only flags change them."""
    given = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or ""
    own = {
        "OPENAI_BASE_URL": (given, run.base_url),
        "QDRANT_URL": (os.environ.get("QDRANT_URL", ""), run.qdrant_url),
    }
    # The stored address lacks any password, so the environment's is used where it is the same one.
    urls = {
        name: now if now and public_url(now).rstrip("/") == stored else stored or ""
        for name, (now, stored) in own.items()
    }
    if base_url:
        urls["OPENAI_BASE_URL"] = base_url
    elif model and not run.base_url:
        urls["OPENAI_BASE_URL"] = given
    keeps_model = not (base_url and run.model.startswith("local:"))
    return Settings.read(
        urls
        | {
            "OPENAI_API_BASE": "",
            "CONVENER_MODEL": model or (run.model if keeps_model else ""),
            "CONVENER_EMBEDDINGS": run.embeddings,
        }
    )


def _with_model(settings: Settings) -> Settings:
    if settings.model:
        return settings
    from ..services.chat import Chat

    return replace(settings, model=Chat(settings).name)


def _addresses(settings: Settings) -> tuple[str | None, str | None]:
    """Those of the model server and of Qdrant, where the run uses them."""
    url = settings.base_url if not settings.embedded or settings.embeddings != "local" else None
    return url and public_url(url), settings.qdrant_url and public_url(settings.qdrant_url)


def _servers(file: Path | None) -> dict[str, Any]:
    return mcp.connections(formats.read(file, lambda warning: None), str(file)) if file else {}


@contextlib.contextmanager
def _machine(run: Run, settings: Settings, servers: Mapping[str, Any]) -> Iterator["Machine"]:
    from ..graphs._runs import Machine
    from ..services.community import web_search

    tools = [web_search(os.environ.get("SEARX_HOST"))] if run.web else []
    with mcp.tools_of(servers) if servers else contextlib.nullcontext([]) as more:
        yield Machine(run.kind, given_settings=settings, tools=[*tools, *more])


@contextlib.contextmanager
def _resumable(run: Run) -> Iterator[None]:
    """Ctrl-C before the graph has started, as while the engine loads."""
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. To go on: convener resume {run.id}", file=sys.stderr)
        raise


def _print_estimate(estimate: Mapping[str, Any], run: Run, view: Terminal, as_json: bool) -> int:
    if as_json:
        print_json(estimate)
    else:
        view.estimate(run, estimate)
    return 0


def print_json(document: Any) -> None:
    print(wording.json_text(document), flush=True)
