"""What a run says at its start: which model, and whether text leaves the machine."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ...runs import Run
from ...services.language import Language
from ...services.settings import is_on_this_machine
from ...state.inputs import TasksInput
from .lines import Line


def introduction(run: Run, given: Mapping[str, Any]) -> list[Line]:
    embedded = run.model.startswith("local:")
    where = "embedded" if embedded else f"at {run.base_url}"
    lines = [
        Line(f" · run {run.id}", "dim", lead=f"convener {run.kind}"),
        Line(f"Model: {run.model.removeprefix('local:')}, {where}. {_privacy(run, given)}", "dim"),
        *roles(run),
    ]
    if embedded and "smollm" in run.model.lower():
        lines.append(_advice(run, Language.of(run.subject, given.get("language"))))
    if run.kind == "tasks":
        names = ("max_tasks", "parallel", "prioritize", "context_size", "memory", "review")
        chosen = "".join(f"{n}={given.get(n, TasksInput.model_fields[n].default)}, " for n in names)
        stores = f"embeddings={run.embeddings}, qdrant={run.qdrant_url or 'local'}"
        lines.append(Line(f"Configuration: {chosen}{stores}", "dim"))
    return [*lines, Line(run.subject, lead="Topic: " if run.kind == "panel" else "Objective: ")]


def roles(run: Run) -> list[Line]:
    return [Line(f"{role}: {model}", "dim", 2) for role, model in run.models.items()]


def _privacy(run: Run, given: Mapping[str, Any]) -> str:
    embeds = run.kind == "tasks" or bool(given.get("documents"))
    hosted = [model for model in run.models.values() if model.split(":")[0] != "local"]
    model_server = hosted or not run.model.startswith("local:") or (embeds and run.embeddings != "local")
    urls = [run.base_url if model_server else None, run.qdrant_url if embeds else None]
    places = [urlsplit(url).hostname or url for url in urls if url and not is_on_this_machine(url)]
    places += ["any provider named below"] * any(":" in model for model in hosted)
    places += ["a search engine"] * run.web + ["your MCP servers"] * bool(run.mcp)
    where = " and ".join(places)
    return f"Text leaves this machine, for {where}." if where else "No text leaves this machine."


def _advice(run: Run, language: Language) -> Line:
    hosted = "set OPENAI_API_KEY, or use --base-url with Ollama or vLLM"
    cure = f"For a better one, {hosted}."
    return Line(f"This is a small model, so expect simple answers and check its facts. {cure}", "dim")
