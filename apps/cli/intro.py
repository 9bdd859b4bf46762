"""What a run says at its start: which models, which text leaves the machine, and what was asked."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ...runs import Run
from ...runs.roles import ROLES
from ...services.settings import Settings, is_on_this_machine
from ...state.inputs import TasksInput
from ..views import wording
from .lines import Line

SMALL = "This is a small model, so expect simple answers and check its facts."
BETTER = (
    "For a better one, set OPENAI_API_KEY, or use --model PROVIDER:NAME, or --base-url with Ollama or vLLM."
)


def heading(run: Run) -> Line:
    return Line(f" · run {run.id}", "dim", lead=f"convener {run.kind}")


def subject(run: Run) -> Line:
    return Line(run.subject, lead="Topic: " if run.kind == "panel" else "Objective: ")


def models(run: Run) -> list[Line]:
    own = [Line(f"{role}: {wording.model_name(model)}", "dim", 2) for role, model in run.models.items()]
    return [Line(f"Model: {wording.model_name(run.model)}", "dim"), *own]


def services(run: Run, given: Mapping[str, Any], settings: Settings) -> list[Line]:
    """The models, and who gets which text."""
    endpoint, receivers = settings.endpoint(None), _receivers(run, given, settings)
    server = endpoint.provider == "openai" and f", at {run.base_url}"
    where = ", embedded" if endpoint.provider == "local" else server or ""
    privacy = (
        f"Text leaves this machine, for {' and '.join(receivers)}."
        if receivers
        else "No text leaves this machine."
    )
    lines = [Line(f"Model: {wording.model_name(run.model)}{where}. {privacy}", "dim"), *models(run)[1:]]
    lines += [Line(f"To {who}: {'; '.join(what)}.", "dim", 2) for who, what in receivers.items()]
    if settings.embedded and None in _players(run, given).values():
        is_small = "smollm" in run.model.lower()
        advice = f"{SMALL} {settings.hint() or BETTER}" if is_small else settings.hint()
        lines += [Line(advice, "dim")] if advice else []
    return lines


def question(run: Run, given: Mapping[str, Any]) -> list[Line]:
    lines = [subject(run)]
    if run.kind == "tasks":
        names = ("max_tasks", "parallel", "prioritize", "context_size", "memory", "review")
        chosen = "".join(f"{n}={given.get(n, TasksInput.model_fields[n].default)}, " for n in names)
        stores = f"embeddings={run.embeddings}, qdrant={run.qdrant_url or 'local'}"
        lines.insert(0, Line(f"Configuration: {chosen}{stores}", "dim"))
    if facts := given.get("background"):
        lines += [Line("Background", "bold"), *(Line(f"- {fact}", indent=2) for fact in facts)]
    if documents := [*dict.fromkeys(document["name"] for document in given.get("documents", []))]:
        lines.append(Line(wording.names(documents), lead="Documents: "))
    return lines


def _players(run: Run, given: Mapping[str, Any]) -> dict[str, str | None]:
    """The model of each role and each guest. None is the run's own."""
    guests = [guest["name"] for guest in given.get("guests", []) if not guest.get("human")]
    has_open_seats = given.get("propose_guests") or not given.get("guests")
    roles = [role for role in ROLES[run.kind] if role != "guests" or has_open_seats]
    seated = {name: run.models.get("guests") for name in guests} | dict.fromkeys(roles)
    return seated | {role: model for role, model in run.models.items() if role != "guests" or has_open_seats}


def _receivers(run: Run, given: Mapping[str, Any], settings: Settings) -> dict[str, list[str]]:
    documents, is_panel = bool(given.get("documents")), run.kind == "panel"
    shared = "the topic, {}the discussion" if is_panel else "the objective, {}the results"
    holders = {guest["name"] for guest in given.get("guests", []) if guest.get("notes")}
    players, hosts = _players(run, given), {}
    for role, model in players.items():
        hosts.setdefault(settings.destination(model), []).append(role)
    found: dict[str, list[str]] = {}
    for host, roles in hosts.items():
        if host:
            parts = f" (for {', '.join(roles)})" * (len(hosts) > 1)
            found[host] = [shared.format("the documents, " * documents) + parts]
            if secretive := [role for role in roles if role in holders]:
                found[host].append(f"the notes of {', '.join(secretive)}")
    stored = " and ".join(
        ["passages"] * (documents or run.web) + ["results"] * (not is_panel or bool(run.mcp))
    )
    others = [
        (stored and run.embeddings != "local" and _host(run.base_url), f"{stored}, to embed"),
        (stored and _host(run.qdrant_url), f"{stored}, to store in Qdrant"),
        (run.web and "a search engine", "the models' queries, and to web sites the addresses that they open"),
        (run.mcp and "your MCP servers", "the arguments of tool calls"),
    ]
    for receiver, what in others:
        if receiver:
            found.setdefault(receiver, []).append(what)
    return found


def _host(url: str | None) -> str | None:
    return urlsplit(url).hostname if url and not is_on_this_machine(url) else None
