"""What the page says of a run's models, before any text is sent to them."""

from collections.abc import Mapping
from typing import Any

from ...runs import Run
from ...services.settings import Settings
from ..views import privacy, wording


def models_of(run: Run, given: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    receivers = privacy.receivers(run, given, settings)
    return {
        "model": wording.model_name(run.model),
        "models": run.models,
        "council": bool(run.council),
        "embedded": bool(settings.embedded) and None in privacy.players(run, given).values(),
        "hint": settings.hint(),
        "privacy": privacy.summary(receivers),
        "receivers": [f"To {who}: {'; '.join(what)}." for who, what in receivers.items()],
    }
