"""When the panel closes."""

from ...state.panel import PanelState
from ...state.run import Update
from ..common.budget import affords
from ..common.step import Step
from .forecast import exchange
from .notes import holding_back
from .requests import Requests
from .rules import dice

STALLED_AFTER = 3  # guest turns in a row that add nothing
STEPS_TO_GO_ON = 9  # one more exchange, then respond, vote and brief


def stop_check(state: PanelState, step: Step) -> Update:
    """Decide whether the director's next turn closes the discussion."""
    setup = state.setup
    if state.guest_turns >= setup["max_turns"]:
        return {"stop_reason": "max_turns"}
    if state.remaining_steps < STEPS_TO_GO_ON:
        return {"stop_reason": "step_limit"}
    if state.transcript[-1]["kind"] == "audience":
        return {}  # a question always gets an answer
    if state.minutes.get("repeats", 0) >= STALLED_AFTER:
        return {"stop_reason": "stalled"}
    # Asked outright, a model ends the show at once, so chance decides.
    may_close = state.guest_turns >= setup["min_turns"] and not holding_back(state)
    if may_close and dice(state, "stop").random() < setup["stop_probability"]:
        return {"stop_reason": "chance"}
    if not affords(exchange(Requests(state, step)), state, step):
        return {"stop_reason": "budget"}
    return {}
