"""Taking a saved run on from where it stands."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runs import store
from ...runs.store import Run
from ...services.settings import Settings, public_url
from ...state.errors import InputError
from ...state.inputs import Caps
from .launch import addresses, machine_for, mcp_servers, resumable, run_to_its_end, with_model
from .request import MODELS, SUBJECTS
from .terminal import Terminal

if TYPE_CHECKING:
    from ...graphs._runs import Machine
    from ...runs.saved import Saved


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
        settings = with_model(_own_settings(run, model, base_url))
        repriced = settings.model != run.model
        run.model, (run.base_url, _) = settings.model or "", addresses(settings)
        servers = mcp_servers((run.mcp and Path(run.mcp)) or None)
        view.begin(run, run.input)
        with resumable(run), machine_for(run, settings, servers) as machine:
            return run_to_its_end(
                run, machine, view, as_json, lambda saved: _next_input(saved, machine, say, caps, repriced)
            )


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
