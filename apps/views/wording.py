"""The words and numbers that all views share."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...services.text import UNSAFE
from ...state import limits
from ...state.records import Usage, Vote
from ...state.table import shortfall as gaps_in
from ...state.usage import tokens

if TYPE_CHECKING:
    from ...runs import Run
    from ...runs.saved import Saved

ENDINGS = {
    "chance": "the director brought the discussion to a close",
    "agreed": "the guests agreed, and their answer stood up to a challenge",
    "stalled": "nothing new was being added",
    "user": "you asked for the report",
    "done": "every criterion is met",
    "exhausted": "no task was left to try",
    "max_turns": "the guests have had all their turns",
    "max_tasks": "it reached the limit on tasks",
    "limit": "it was to try only some of the documents",
    "budget": "the budget could pay for no more",
    "step_limit": "it neared the caller's step limit",
}
# A panel that uses all its turns still closes as usual.
CUT_SHORT = {"max_tasks", "limit", "budget", "step_limit", "exhausted"}
POINT_MARKS = {"agreed": "✓", "disputed": "≠", "open": "○"}


def json_text(document: Any) -> str:
    """Readable in any language, and harmless in a terminal."""
    text = json.dumps(document, ensure_ascii=False, indent=2)
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def ending(saved: "Saved") -> str:
    reason, criteria = saved.state.stop_reason, getattr(saved.state, "criteria", [])
    why = ENDINGS.get(reason or "", "it came to an end")
    tables = saved.state.extracted if saved.run.kind == "extract" else []
    if reason not in CUT_SHORT and (gaps := "".join(map(gaps_in, tables))):
        return "Stopped because the first documents all failed. " * (reason == "stalled") + gaps
    if reason == "done" and not criteria:
        return "Finished."
    if unmet := sum(not criterion["met"] for criterion in criteria):
        return f"Stopped because {why}. The objective was not met: {unmet} of its {len(criteria)} criteria stayed open."
    return f"Stopped because {why}." if reason in CUT_SHORT else f"Finished: {why}."


def standing(run: "Run") -> str:
    """Its status, except that a finished run which left work undone is "partial" or "cut"."""
    if run.status != "finished":
        return run.status
    if run.kind == "extract" and run.stop_reason in ("limit", "stalled", "partial"):
        return "partial"
    return "cut" if run.stop_reason in CUT_SHORT else "finished"


def go_on(saved: "Saved") -> str | None:
    """The command that doubles the cap at which a run stopped."""
    setup, reason = saved.state.setup, "budget" if saved.run.needs else saved.state.stop_reason
    if reason in ("max_turns", "max_tasks"):
        most = limits.TURNS if reason == "max_turns" else limits.TASKS
        caps = {reason: min(2 * getattr(setup, reason), most)} if getattr(setup, reason) < most else {}
    elif reason == "budget" and not (setup.token_budget or setup.max_cost):
        caps = {"token_budget": 2 * tokens(setup.ceiling)}
    else:
        given = ("token_budget", "max_cost") if reason == "budget" else ()
        caps = {name: 2 * cap for name in given if (cap := getattr(setup, name))}
    flags = "".join(f" --{name.replace('_', '-')} {cap}" for name, cap in caps.items())
    return f"convener resume {saved.run.id}{flags}" if (saved.ended or saved.run.needs) and flags else None


def outcome(vote: Vote) -> str:
    ballots = Counter(ballot["option"] or "no vote" for ballot in vote["after"].values())
    tally = ", ".join(f"{option} {votes}" for option, votes in ballots.most_common())
    return f"{vote['winner'] or 'No option'} won" + f" ({tally})" * bool(tally)


def turns(numbers: Sequence[int]) -> str:
    return f"turn{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" if numbers else "not discussed"


def names(items: Sequence[str], most: int = 20) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def seats(run: "Run", director: str, guests: Sequence[str]) -> dict[str, str]:
    """The model of each who has one of their own."""
    models = {name: run.models.get(name) or run.models.get("guests") for name in guests}
    return {name: model_name(m) for name, m in (models | {director: run.models.get("director")}).items() if m}


def model_name(model: str) -> str:
    return model.removeprefix("local:")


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
    """In money where the price is known, and in time."""

    def about(used: Usage, seconds: int) -> str:
        price = f"about {dollars(used['cost'])}" if used["cost"] else f"about {tokens(used):,} tokens"
        time = (
            count(round(seconds / 60), "minute")
            if seconds > 90
            else count(10 * (seconds // 10 + 1), "second")
        )
        return f"{price} and {time} ({count(used['calls'], 'call')})"

    ceiling, expected = estimate["ceiling"], about(estimate["expected"], estimate["seconds"])
    if early := estimate.get("early"):
        expected = (
            f"{about(early, estimate['early_seconds'])} if the answer is soon settled, and else {expected}"
        )
    most = dollars(ceiling["cost"]) if ceiling["cost"] else f"{tokens(ceiling):,} tokens"
    return f"Expected: {expected}. Never more than {most}. {shortfall(estimate)}".strip()


def shortfall(estimate: Mapping[str, Any]) -> str:
    if not (whole := estimate.get("uncapped")):
        return ""
    paid = f"about {estimate['expected']['calls']:,} of the {count(whole['calls'], 'call')}"
    return f"The cap cuts the run short: it pays for {paid} that the whole run would make."
