"""What a run says at its start: which models, which text leaves the machine, and what was asked."""

from collections.abc import Mapping
from typing import Any

from ...runs import Run
from ...services.settings import Settings
from ...state.inputs import TasksInput
from ..views import privacy, wording
from .lines import Line

LEADS = {"panel": "Topic: ", "tasks": "Objective: ", "extract": "Extract: "}
SMALL = "This is a small model, so expect simple answers and check its facts."
BETTER = (
    "For a better one, set OPENAI_API_KEY, or use --model PROVIDER:NAME, or --base-url with Ollama or vLLM."
)


def heading(run: Run) -> Line:
    return Line(f" · run {run.id}", "dim", lead=f"convener {run.kind}")


def subject(run: Run) -> Line:
    return Line(run.subject, lead=LEADS[run.kind])


def models(run: Run) -> list[Line]:
    own = [Line(f"{role}: {wording.model_name(model)}", "dim", 2) for role, model in run.models.items()]
    return [Line(f"Model: {wording.model_name(run.model)}", "dim"), *own]


def services(run: Run, given: Mapping[str, Any], settings: Settings) -> list[Line]:
    """The models, and who gets which text."""
    endpoint, receivers = settings.endpoint(None), privacy.receivers(run, given, settings)
    server = endpoint.provider == "openai" and f", at {run.base_url}"
    where = ", embedded" if endpoint.provider == "local" else server or ""
    leaving = privacy.summary(receivers)
    lines = [Line(f"Model: {wording.model_name(run.model)}{where}. {leaving}", "dim"), *models(run)[1:]]
    lines += [Line(f"To {who}: {'; '.join(what)}.", "dim", 2) for who, what in receivers.items()]
    lines += [Line(note, "yellow") for note in settings.foreign.values() if note]
    if settings.embedded and None in privacy.players(run, given).values():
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
