"""A panel's events as lines."""

from collections.abc import Sequence
from itertools import cycle

from rich.console import Console

from ...runs import Run
from ...state.events import Cast, Event, Researching, Voted
from ...state.records import Finding, Opening, Point, Turn, cite, position
from ..views import wording
from .lines import Line, Prose, tail, tool_lines

COLOURS = ["cyan", "magenta", "green", "blue", "dark_orange3", "red", "medium_purple", "dark_cyan"]
DRAFT_ROWS = 8


class PanelLines:
    def __init__(self) -> None:
        self.run: Run | None = None
        self._styles: dict[str, str] = {}
        self._drafts: dict[str, str] = {}  # by speaker; the openings are all written at once
        self._statuses: dict[int, str] = {}  # of the points, by number
        self._opened = self._found = 0

    def take(self, event: Event) -> Sequence[Line | Prose]:
        match event["event"]:
            case "draft" if event["speaker"]:
                self._drafts[event["speaker"] or ""] = event["text"]
            case "cast":
                return self._cast(event)
            case "opening":
                return self._opening(event["opening"])
            case "points":
                return self._new_points(event["points"])
            case "turn":
                return self._turn(event["turn"])
            case "research":
                return _research(event)
            case "finding":
                self._found += 1
                finding = event["finding"]
                return _said(Line(f": {finding['question']}", lead=f"Finding {self._found}"), finding)
            case "vote":
                return self._vote(event)
            case "writing" | "closed":
                self._drafts.clear()
        return []

    def under_way(self, console: Console, height: int) -> list[Line]:
        drafts, lines = [*self._drafts.items()][: max(1, height // 3)], []
        for speaker, text in drafts:
            rows = max(1, min(DRAFT_ROWS, height // len(drafts) - 2))
            lines += [Line(""), Line(speaker, self._style(speaker), clipped=True), *tail(text, console, rows)]
        return lines

    def _style(self, speaker: str) -> str:
        return self._styles.get(speaker, "bold")

    def _by(self, speaker: str, text: str, style: str = "", indent: int = 0) -> Line:
        return Line(text, style, indent, lead=speaker, lead_style=self._style(speaker))

    def _cast(self, event: Cast) -> list[Line]:
        names = [guest["name"] for guest in event["guests"]]
        self._styles = {name: f"bold {colour}" for name, colour in zip(names, cycle(COLOURS))}
        lines = [Line(event["question"], lead="Question: "), Line(""), Line("Cast", "bold")]
        models = wording.seats(self.run, event["director"]["name"], names) if self.run else {}
        for person in (event["director"], *event["guests"]):
            who = ", ".join(filter(None, (position(person), models.get(person["name"]))))
            about = f" ({who})" * bool(who) + (person["description"] and f": {person['description']}")
            lines.append(self._by(person["name"], about, indent=2))
        return lines

    def _opening(self, opening: Opening) -> list[Line | Prose]:
        name, self._opened = opening["guest"], self._opened + 1
        self._drafts.pop(name, None)
        first = [Line(""), Line(": each guest answers alone", lead="Openings")] if self._opened == 1 else []
        return [*first, *_said(self._by(name, " [opening]", "dim"), opening)]

    def _new_points(self, points: list[Point]) -> list[Line]:
        """The whole list at first, and then each that is new or has another status."""
        before = self._statuses
        self._statuses = {number: point["status"] for number, point in enumerate(points, 1)}
        lines = []
        for number, point in enumerate(points, 1):
            if (status := point["status"]) != before.get(number):
                lead = f"{wording.POINT_MARKS[status]} {number}. "
                lines.append(Line(f"{point['text']} ({status})", indent=2, lead=lead))
        heading = "Points" if before else "The points on which it turns"
        return [Line(""), Line(heading, "bold"), *lines] if lines else []

    def _turn(self, turn: Turn) -> list[Line | Prose]:
        self._drafts.clear()
        lines = _said(self._by(turn["speaker"], f" [{turn['turn']}]", "dim"), turn)
        if turn["next_speaker"]:
            lines.append(Line(f"→ {turn['next_speaker']}: {turn['why']}", "dim", 2))
        return lines

    def _vote(self, event: Voted) -> list[Line]:
        lines = [Line(""), Line(f"Vote {event['when']} the discussion", "bold")]
        for name, ballot in event["ballots"].items():
            lines.append(self._by(name, f": {ballot['option'] or 'no vote'}. {ballot['reason']}", indent=2))
        return lines


def _said(head: Line, entry: Turn | Opening | Finding) -> list[Line | Prose]:
    text = Prose(entry["text"] or "(says nothing)", 2)
    lines = [Line(""), head, *tool_lines(entry.get("tool_calls", [])), text]
    if sources := entry.get("sources"):
        lines.append(Line(f"read: {'; '.join(map(cite, sources))}", "dim", 2))
    return lines


def _research(event: Researching) -> list[Line]:
    if not (step := event["step"]):
        return [Line(""), Line(event["question"], lead="Research: ")]
    if step["event"] != "result":
        return []
    return [Line(f"{step['task']['title']} ({step['task']['status']})", "dim", 2)]
