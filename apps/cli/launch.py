"""Starting a run. The engine is imported only after all that can be refused has been."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runs import store
from ...runs.store import Run
from ...services.settings import Settings, public_url
from ...services.tools import mcp, web_tools
from ...state.errors import InputError, RunError
from ..views import wording
from . import formats
from .request import MODELS, Request
from .terminal import Terminal

if TYPE_CHECKING:
    from ...graphs._runs import Machine
    from ...runs.saved import Saved

EXIT = {"finished": 0, "failed": 1, "waiting": 3, "interrupted": 130}


def start(
    request: Request, docs: Sequence[Path], model: str | None, base_url: str | None, *,
    estimate: bool, as_json: bool, web: bool = False, mcp_file: Path | None = None,
) -> int:  # fmt: skip
    flags = {"CONVENER_MODEL": model, "OPENAI_BASE_URL": base_url}
    settings = Settings.read(request.settings | {name: value for name, value in flags.items() if value})
    servers = mcp_servers(mcp_file)
    with Terminal(stderr=as_json) as view:
        if docs:
            from ...services.readers import load

            request.input["documents"] = [
                *request.input.get("documents", []),
                *load(docs, view.show, request.warnings.append),
            ]
            MODELS[request.kind].parse(request.input)
        for warning in request.warnings:
            view.show({"event": "warning", "text": warning})
        settings = with_model(settings)
        run = Run(
            store.new_id(), request.kind, request.subject, settings.model or "", settings.embeddings,
            *addresses(settings), web, mcp_file and str(mcp_file.absolute()), request.warnings,
        )  # fmt: skip
        if estimate:
            with machine_for(run, settings, servers) as machine:
                figures = machine.estimate(request.input)
            if as_json:
                print(wording.json_text(figures))
            else:
                view.estimate(run, figures)
            return 0
        view.begin(run, request.input)
        try:
            run.create(request.input)
        except RunError as error:
            raise InputError(str(error)) from None
        try:
            with run.driving(), resumable(run):
                run.save()
                with machine_for(run, settings, servers) as machine:
                    view.say(wording.forecast(machine.estimate(request.input)), "dim")
                    return run_to_its_end(run, machine, view, as_json, lambda saved: request.input)
        except InputError:
            run.delete()  # no model was called, so there is nothing to keep
            raise


def run_to_its_end(
    run: Run, machine: "Machine", view: Terminal, as_json: bool, choose_input: Callable[["Saved"], Any]
) -> int:
    from ...runs import saved
    from ...runs.replay import replay
    from . import driver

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
        print(wording.json_text(result.document), flush=True)
    return EXIT[run.status]


def with_model(settings: Settings) -> Settings:
    if settings.model:
        return settings
    from ...services.llm import Chat

    return replace(settings, model=Chat(settings).name)


def addresses(settings: Settings) -> tuple[str | None, str | None]:
    """Those of the model server and of Qdrant, where the run uses them."""
    url = settings.base_url if not settings.embedded or settings.embeddings != "local" else None
    return url and public_url(url), settings.qdrant_url and public_url(settings.qdrant_url)


def mcp_servers(file: Path | None) -> dict[str, Any]:
    return mcp.connections(formats.read(file, lambda warning: None), str(file)) if file else {}


@contextlib.contextmanager
def machine_for(run: Run, settings: Settings, servers: Mapping[str, Any]) -> Iterator["Machine"]:
    from ...graphs._runs import Machine

    tools = web_tools() if run.web else []
    with mcp.tools_of(servers) if servers else contextlib.nullcontext([]) as more:
        yield Machine(run.kind, given_settings=settings, tools=[*tools, *more])


@contextlib.contextmanager
def resumable(run: Run) -> Iterator[None]:
    """Ctrl-C before the graph has started, as while the engine loads."""
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. To go on: convener resume {run.id}", file=sys.stderr)
        raise
