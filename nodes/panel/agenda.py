"""The points on which the answer turns: listed after the openings, pressed one at a time, and kept up to date."""

from dataclasses import replace

from ...services.llm import named
from ...services.text import terms
from ...state.panel import Aside, Handover, PanelState, PanelUpdate
from ...state.records import Point
from ..common.node import node
from ..common.step import Step
from .forms import Review
from .notes import may_close_early
from .small import calls_for

LONGEST_AGENDA = 12  # points, with those that come up later
FOLLOWED_UP = 2  # turns that a disputed point may take while another has yet to be put


@node
def frame(state: PanelState, step: Step) -> PanelUpdate:
    """Count the openings' votes, and list the points on which the answer turns. Where all agree, that is one."""
    update = PanelUpdate()
    if carried := {name: state.first_votes[name] for name in state.names if name in state.first_votes}:
        cast = state.minutes.get("before", {}) | carried
        update["minutes"] = {"before": (before := {name: cast[name] for name in state.names if name in cast})}
        state = replace(state, minutes=state.minutes | update["minutes"])
        step.emit({"event": "vote", "when": "before", "ballots": before})
    call = calls_for("director", state, step).frame()
    if not (agenda := step.try_call(call, "The discussion goes on without a list of points")):
        return update
    points = [Point(text=text, status="open", turns=[]) for text in agenda.points[:LONGEST_AGENDA]]
    if agenda.agreed and len(points) == 1 and may_close_early(state):
        speaker = next(iter(named(agenda.speaker, state.names)), state.names[0])
        update["handover"] = Handover(point=1, speaker=speaker, question=points[0]["text"], is_challenge=True)
    listed = "\n".join(f"{number}. {point['text']}" for number, point in enumerate(points, 1))
    update["asides"] = [Aside(after=1, text=f"The director's points:\n{listed}")]
    return update | announced(points, step)


def is_settled(points: list[Point]) -> bool:
    return bool(points) and all(point["status"] == "agreed" or "parked" in point for point in points)


def reviewed(state: PanelState, review: Review, step: Step) -> PanelUpdate:
    """The points after the director's review of the last speech."""
    points, last, update = [point.copy() for point in state.points], state.transcript[-1], PanelUpdate()
    for verdict in review.points:
        if 1 <= verdict.number <= len(points):
            point = points[verdict.number - 1]
            point.pop("parked", None)
            if verdict.status == "parked":
                point["status"], point["parked"] = "open", True
            else:
                point["status"] = verdict.status
            # A closing review goes over all the points, whatever the last speech was about.
            if last["kind"] == "guest" and last["turn"] not in point["turns"] and not state.stop_reason:
                point["turns"] = [*point["turns"], last["turn"]]
    is_new = terms(review.new_point) and review.new_point not in (point["text"] for point in points)
    if is_new and 0 < len(points) < LONGEST_AGENDA and not state.stop_reason:
        points.append(Point(text=review.new_point, status="open", turns=[]))
        text = f"The director adds point {len(points)}: {review.new_point}"
        update["asides"] = [Aside(after=last["turn"], text=text)]
    return update | (announced(points, step) if points != state.points else {})


def to_press(points: list[Point], wanted: int) -> int | None:
    """The director's choice, unless that would go round in circles while a point has yet to be put."""
    waiting = [number for number, point in enumerate(points, 1) if not point["turns"]]
    if 1 <= wanted <= len(points):
        point = points[wanted - 1]
        is_live = point["status"] != "agreed" and len(point["turns"]) < FOLLOWED_UP
        if is_live or not waiting or wanted in waiting:
            return wanted
    return next(iter(waiting), None)


def mark_point_asked(state: PanelState, number: int | None, step: Step) -> PanelUpdate:
    """Note that the next speech is about a point."""
    if not number:
        return {}
    points = [point.copy() for point in state.points]
    points[number - 1]["turns"] = [*points[number - 1]["turns"], state.next_turn + 1]
    return announced(points, step)


def announced(points: list[Point], step: Step) -> PanelUpdate:
    step.emit({"event": "points", "points": points})
    return {"points": points}
