"""The list of runs, and the search in it."""

import unicodedata
from functools import lru_cache
from typing import Any

from ...runs import Run, load, store
from ...state.errors import InputError, RunError
from ...state.fields import folded
from ..hosting import version
from ..views import wording

STATES = {
    "running": "Running",
    "waiting": "Waiting for you",
    "interrupted": "Stopped",
    "failed": "Failed",
    "finished": "Finished",
    "cut": "Cut short",
    "partial": "Partly read",
}


def state_of(run: Run) -> dict[str, str]:
    name = wording.standing(run)
    return {"name": name, "words": STATES[name]}


def listing(query: str) -> dict[str, Any]:
    found, damaged, words = [], [], _plain(query).split()
    for run_id in store.ids():
        try:
            run = store.load(run_id)
        except InputError as error:
            damaged.append({"id": run_id, "subject": f"Run {run_id}", "problem": str(error)})
            continue
        shown = {name: getattr(run, name) for name in ("id", "kind", "subject", "created", "model")}
        known = _plain(" ".join([*shown.values(), run.status, state_of(run)["words"]]))
        if all(word in known or word in _contents(run.id, version(run)) for word in words):
            cost = run.usage and run.usage["cost"] and wording.dollars(run.usage["cost"])
            found.append(shown | {"state": state_of(run), "cost": cost})
    return {"runs": sorted(found, key=lambda run: run["created"], reverse=True), "damaged": damaged}


@lru_cache(maxsize=4096)
def _contents(run_id: str, version: str) -> str:
    """Its questions, answers and files' names."""
    try:
        state = load(run_id).state
    except (InputError, RunError):
        return ""
    answers = [f"{each['question']} {each['answer']}" for each in (*state.earlier, state.latest) if each]
    return _plain(" ".join([*answers, *{each["name"] for each in (*state.library, *state.omitted)}]))


def _plain(text: str) -> str:
    """`cafe` finds `Café`."""
    letters = unicodedata.normalize("NFD", folded(text))
    return unicodedata.normalize("NFC", "".join(c for c in letters if not "\u0300" <= c <= "\u036f"))
