"""When the panel closes."""

from ...state.panel import PanelState, PanelUpdate
from ..common.node import node
from ..common.step import Step
from .agenda import is_settled
from .choose import dice
from .notes import holding_back

STALLED_AFTER = 3  # guest turns in a row that add nothing
STEPS_TO_GO_ON = 9  # one more exchange, then respond, vote and brief


@node
def stop_check(state: PanelState, step: Step) -> PanelUpdate:
    """Decide whether the director's next turn closes the discussion."""
    if state.stop_reason:
        return {}
    if state.guest_turns >= state.setup.max_turns or not step.left("max_turns"):
        return {"stop_reason": "max_turns"}
    if state.remaining_steps < STEPS_TO_GO_ON:
        return {"stop_reason": "step_limit"}
    if state.transcript[-1]["kind"] == "audience":
        return {}  # a question always gets an answer
    if state.minutes.get("repeats", 0) >= STALLED_AFTER:
        return {"stop_reason": "stalled"}
    # Asked outright, a model ends the show at once, so chance decides.
    if dice(state, "stop").random() < state.setup.stop_probability and _may_close(state):
        return {"stop_reason": "chance"}
    return {}


def _may_close(state: PanelState) -> bool:
    setup, points = state.setup, state.points
    if holding_back(state):
        return False
    if setup.min_turns_given or not points:
        return state.guest_turns >= setup.min_turns
    # More debate can overturn a right answer, so where all agree, one turn for each guest is enough.
    least = min(len(setup.guests), setup.min_turns) if is_settled(points) else setup.min_turns
    return state.guest_turns >= least and all(point["turns"] for point in points)
