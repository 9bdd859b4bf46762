"""The input that takes a saved run on from where it stands."""

from typing import Any

from langgraph.types import Command

from ..graphs._runs import Machine
from ..state.errors import InputError
from .request import INPUTS, SUBJECTS
from .saved import Saved


def next_input(machine: Machine, say: str | None, caps: dict[str, Any], repriced: bool, saved: Saved) -> Any:
    """On another model, the run's ceiling is worked out anew."""
    run = saved.run
    if saved.ended:
        if say is not None and not say.strip():
            raise InputError("--say is empty. Give the follow-up in words.")
        if say or caps:  # refused here, a follow-up leaves no trace on the thread
            INPUTS[run.kind].parse({SUBJECTS[run.kind]: say})
            machine.continued(saved.state, caps, say or "")
        return caps | ({"messages": [{"role": "user", "content": say}]} if say else {}) or None
    if say is not None and not saved.waiting:
        raise InputError(f"Run {run.id} is not waiting for anyone. First finish it: convener resume {run.id}")
    if not saved.started:
        run.save()  # marks the format first
        run.save_input(run.input | caps)
        return run.input
    if not saved.state.setup:  # the first step has yet to take the input in
        return Command(update=caps) if caps else None
    update = {"setup": machine.continued(saved.state, caps)} if caps or repriced else None
    return Command(update=update, resume=say) if update or say is not None else None
