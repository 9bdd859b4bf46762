"""One operator's options, for all the runs that an app starts."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from ..runs import Options
from ..runs.roles import ROLES, council_seats
from ..runs.store import Kind
from ..state.fields import folded


def check(options: Options) -> None:
    """Refuse bad settings when the app starts, where the operator sees it."""
    settings = options.settings()
    council_seats(options.council)
    for model in (*options.models.values(), *options.council):
        settings.endpoint(model)
    for name in options.models:
        if folded(name) not in ROLES["panel"]:
            print(f'"{name}" is no role, so its model plays only a guest of that name.', file=sys.stderr)


def for_run(options: Options, kind: Kind, guests: Sequence[str]) -> Options:
    """Without the models for roles and guests that this run lacks."""
    known = {folded(name) for name in (*ROLES[kind], *guests)}
    return replace(options, models={role: m for role, m in options.models.items() if folded(role) in known})
