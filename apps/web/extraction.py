"""What the page says of an extraction beside its table: how much is read, and what more would cost."""

from typing import Any

from ... import runs
from ...runs.saved import Saved
from ...state.inputs import ExtractInput
from ...state.records import Answer, Usage
from ...state.table import failed_documents
from ...state.usage import tokens
from ..views import wording
from . import forms


def reading(saved: Saved) -> dict[str, Any]:
    table, rest = next(iter(saved.state.extracted), None), saved.state.estimate
    if not table:
        return {"documents": 0, "read": 0, "failed": 0, "rest": None}
    return {
        "documents": table["documents"],
        "read": table["documents"] - len(table["unread"]),
        "failed": len(failed_documents(table)),
        "rest": rest and rest["calls"] and f"To read all that is left: {_about(rest)}.",
    }


def is_the_table(saved: Saved, answer: Answer) -> bool:
    """An extraction that began with no question has its table as its first answer. The page has that already."""
    first = next(iter(saved.state.earlier), saved.answer)
    is_unasked = saved.run.kind == "extract" and not saved.state.setup.question
    return is_unasked and answer is first and not answer.get("citations")


def price_of_columns(saved: Saved, edits: dict[str, Any], options: runs.Options) -> dict[str, Any]:
    """For new and changed columns, in the documents that have been read. In all, if none has."""
    state, edited = saved.state, ExtractInput.parse(forms.checked(ExtractInput, edits)[0]).columns
    read = {name for name, reading in state.readings.items() if reading}
    columns = [each.record for each in edited if not read or each.record not in state.setup.columns]
    if not columns:
        return {}
    documents = [each for each in state.library if not read or each["name"] in read]
    given = {"columns": columns, "per": state.setup.per, "documents": documents}
    _, figures = runs.estimate(runs.Request("extract", given), options)
    return {"forecast": f"To read {'these columns' if read else 'all'}: {_about(figures['expected'])}."}


def _about(used: Usage) -> str:
    price = wording.dollars(used["cost"]) if used["cost"] else f"{tokens(used):,} tokens"
    return f"about {price}, in {wording.count(used['calls'], 'call')}"
