"""Which cap holds a run back, and what the page can offer in its place."""

from collections.abc import Mapping
from typing import Any

from ...runs.saved import Saved
from ...state import limits
from ...state.inputs import Caps
from ...state.usage import tokens
from ..views import wording

NEARLY = 0.5  # of a cap: past this share, going on would soon meet it
MOST = {"max_turns": limits.TURNS, "max_tasks": limits.TASKS}


def offer(saved: Saved, operators: Caps) -> dict[str, Any]:
    """`raised` has a higher value for each cap that binds or soon would. `locked` says why there can be none."""
    setup, used, reason = saved.state.setup, saved.usage, saved.state.stop_reason
    ceiling = {"token_budget": tokens(setup.ceiling), "max_cost": setup.ceiling["cost"]}
    spent = {"token_budget": tokens(used), "max_cost": used["cost"] or 0}
    given = {name: cap for name in ceiling if (cap := getattr(setup, name))}
    now = {name: ceiling[name] or cap for name, cap in given.items()}
    shares = {name: spent[name] / cap for name, cap in given.items()}
    binding = reason if reason in MOST else None
    if saved.run.needs or reason == "budget":
        usual = saved.run.needs or ("max_cost" if ceiling["max_cost"] else "token_budget")
        binding = max(shares, key=shares.__getitem__, default=usual)
    near = {name: given[name] for name in given if shares[name] > NEARLY}
    if binding:
        near = {binding: now.get(binding) or ceiling.get(binding) or getattr(setup, binding)} | near
    raised = {name: _doubled(name, cap, operators) for name, cap in near.items()}
    raised = {name: cap for name, cap in raised.items() if cap > near[name]}
    is_locked = binding and binding not in raised
    return {
        "binding": binding,
        "was": binding and _amount(binding, near[binding]),
        "raised": raised,
        "nearly_spent": {name: given[name] for name in given.keys() & raised.keys()},
        "locked": binding and is_locked and _locked(binding, near[binding], operators),
    }


def above(asked: Mapping[str, Any], operators: Caps) -> dict[str, str]:
    """A mistake for each cap that the app cannot give."""
    return {
        name: _locked(name, most, operators)
        for name, cap in asked.items()
        if (most := getattr(operators, name)) and cap > most
    }


def _doubled(name: str, cap: float, operators: Caps) -> float:
    doubled = float(f"{2 * cap:.2g}") if name == "max_cost" else 2 * cap
    return min(doubled, getattr(operators, name) or doubled, MOST.get(name, doubled))


def _amount(name: str, cap: float) -> str:
    nouns = {"token_budget": "token", "max_turns": "guest turn", "max_tasks": "task"}
    return wording.dollars(cap) if name == "max_cost" else wording.count(int(cap), nouns[name])


def _locked(name: str, cap: float, operators: Caps) -> str:
    if not getattr(operators, name):
        return f"No run can have more than {_amount(name, cap)}."
    flag = f"--{name.replace('_', '-')}"
    return f"This app allows {_amount(name, cap)} for a run. For more, start it again with a higher {flag}."
