"""The words and numbers that all views share."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...state.records import Usage
from ...state.usage import tokens

# Control characters start escape codes, and the direction overrides reorder what is shown.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

ENDINGS = {
    "chance": "the guests had been heard, and the draw for closing fell",
    "max_turns": "it reached the limit on turns",
    "max_tasks": "it reached the limit on tasks",
    "stalled": "it was only repeating itself",
    "budget": "the budget could pay for no more",
    "step_limit": "it neared the caller's step limit",
    "user": "you asked for the report",
    "done": "every criterion is met",
    "exhausted": "there was nothing left to do",
}
HIGHER_CAP = {
    "max_turns": "--max-turns N",
    "max_tasks": "--max-tasks N",
    "budget": "--token-budget N (or --max-cost USD)",
}


def safe(text: str) -> str:
    return UNSAFE.sub("", text)


def json_text(document: Any) -> str:
    """Readable in any language, and harmless in a terminal."""
    text = json.dumps(document, ensure_ascii=False, indent=2)
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def ending(stop_reason: str | None) -> str:
    return f"Stopped because {ENDINGS.get(stop_reason or '', 'it had to')} ({stop_reason})."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return "free" if not cost else f"${cost:,.2f}" if cost >= 1 else f"${max(cost, 0.0001):.4f}"


def duration(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def spending(usage: Usage, ceiling: Usage | None = None) -> str:
    about = "at most " if usage["estimated"] else ""
    used, cost = f"{about}{tokens(usage):,}", dollars(usage["cost"])
    if ceiling:
        used += f" of {tokens(ceiling):,}"
        cost = (
            f"${usage['cost'] or 0:.4f} of {dollars(ceiling['cost'])}"
            if ceiling["cost"]
            else dollars(ceiling["cost"])
        )
    return f"{count(usage['calls'], 'call')} · {used} tokens · {cost}"


def forecast(estimate: Mapping[str, Any]) -> str:
    expected, ceiling = estimate["expected"], estimate["ceiling"]
    most = f"{tokens(ceiling):,} tokens" + (f" or {dollars(ceiling['cost'])}" if ceiling["cost"] else "")
    return f"Expected: {spending(expected)}. Never more than {most}."
