"""Which text of a run leaves the machine, and for whom."""

import os
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from ...runs import Run
from ...runs.roles import ROLES
from ...services.settings import Settings, is_on_this_machine

SHARED = {
    "panel": "the topic, {}the discussion",
    "tasks": "the objective, {}the results",
    "extract": "the question, {}the table",
}


def summary(receivers: Collection[str]) -> str:
    where = " and ".join(receivers)
    return f"Text leaves this machine, for {where}." if where else "No text leaves this machine."


def players(run: Run, given: Mapping[str, Any]) -> dict[str, str | None]:
    """The model of each role and each guest. None is the run's own."""
    guests = [guest["name"] for guest in given.get("guests", []) if not guest.get("human")]
    has_open_seats = given.get("propose_guests") or not given.get("guests")
    roles = [role for role in ROLES[run.kind] if role != "guests" or has_open_seats]
    seated = {name: run.models.get("guests") for name in guests} | dict.fromkeys(roles)
    return seated | {role: model for role, model in run.models.items() if role != "guests" or has_open_seats}


def receivers(run: Run, given: Mapping[str, Any], settings: Settings) -> dict[str, list[str]]:
    documents = bool(given.get("documents"))
    searches = run.kind != "extract" or bool(given.get("question"))  # only its writer does
    shared = SHARED[run.kind]
    holders = {guest["name"] for guest in given.get("guests", []) if guest.get("notes")}
    hosts = {}
    for role, model in players(run, given).items():
        hosts.setdefault(settings.destination(model), []).append(role)
    found: dict[str, list[str]] = {}
    for host, roles in hosts.items():
        if host:
            parts = f" (for {', '.join(roles)})" * (len(hosts) > 1)
            found[host] = [shared.format("the documents, " * documents) + parts]
            if secretive := [role for role in roles if role in holders]:
                found[host].append(f"the notes of {', '.join(secretive)}")
    stored = " and ".join(
        ["passages"] * (searches and (documents or run.web))
        + ["results"] * (run.kind == "tasks" or bool(run.mcp))
    )
    others = [
        (stored and run.embeddings != "local" and _host(run.base_url), f"{stored}, to embed"),
        (stored and _host(run.qdrant_url), f"{stored}, to store in Qdrant"),
        (run.web and "a search engine", "the models' queries, and to web sites the addresses that they open"),
        (run.mcp and "your MCP servers", "the arguments of tool calls"),
        (_tracer(), "every prompt, reply, document and note, as tracing is on in your environment"),
    ]
    for receiver, what in others:
        if receiver:
            found.setdefault(receiver, []).append(what)
    return found


def _tracer() -> str | None:
    """By LangSmith's own rules. Its package is slow to load."""

    def setting(name: str) -> str:
        return (
            os.environ.get(f"LANGSMITH_{name}", "").strip() or os.environ.get(f"LANGCHAIN_{name}", "").strip()
        )

    if (setting("TRACING_V2") or setting("TRACING")) != "true":
        return None
    host = urlsplit(setting("ENDPOINT")).hostname
    return f"LangSmith at {host}" if host else "LangSmith"


def _host(url: str | None) -> str | None:
    return urlsplit(url).hostname if url and not is_on_this_machine(url) else None
