"""Which model plays which role."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from ..state.errors import InputError, suggestion
from ..state.fields import folded
from ..state.inputs import PANEL_ROLES, TASK_ROLES
from .store import Kind

ROLES = {"panel": PANEL_ROLES, "tasks": TASK_ROLES, "extract": TASK_ROLES}


def council_seats(models: Sequence[str]) -> dict[str, str]:
    """Under neutral names, so that no model defers to a famous one."""
    if len(models) == 1:
        raise InputError("A council needs two models or more. Add another --council, or use --model.")
    if len(models) > len(ascii_uppercase):
        raise InputError(f"A council has at most {len(ascii_uppercase)} models. Give fewer.")
    return {f"Guest {letter}": model for letter, model in zip(ascii_uppercase, models, strict=False)}


def assigned(models: Mapping[str, str], kind: Kind, guests: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """With each role spelled as the run spells it."""
    names = [guest["name"] for guest in guests]
    known = {folded(role): role for role in (*names, *ROLES[kind])}
    for role, model in models.items():
        if folded(role) not in known:
            raise InputError(f'A {kind} run has no role "{role}". {suggestion(role, known.values())}')
        if not model.strip():
            raise InputError(f'The model for "{role}" is empty. Name one.')
    return {role if role in names else known[folded(role)]: model.strip() for role, model in models.items()}
