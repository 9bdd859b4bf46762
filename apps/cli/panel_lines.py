"""A panel's events as lines."""

from itertools import cycle

from ...state.events import Cast, Draft, Event, Voted
from ...state.records import Turn, cite, position
from .lines import Line

COLOURS = ["cyan", "magenta", "green", "blue", "dark_orange3", "red", "medium_purple", "dark_cyan"]


class PanelLines:
    def __init__(self) -> None:
        self._styles: dict[str, str] = {}
        self._draft: Draft | None = None

    def take(self, event: Event) -> list[Line]:
        if event["event"] == "draft" and event["speaker"]:
            self._draft = event
        if event["event"] == "cast":
            return self._cast(event)
        if event["event"] == "turn":
            self._draft = None
            return self._turn(event["turn"])
        return self._vote(event) if event["event"] == "vote" else []

    def under_way(self, most: int) -> list[Line]:
        if not (draft := self._draft):
            return []
        speaker = draft["speaker"] or ""
        return [Line(""), Line(speaker, self._style(speaker)), Line(f"{draft['text'][-most:]} ▌", indent=2)]

    def _style(self, speaker: str) -> str:
        return self._styles.get(speaker, "bold")

    def _cast(self, event: Cast) -> list[Line]:
        self._styles = {
            guest["name"]: f"bold {colour}" for guest, colour in zip(event["guests"], cycle(COLOURS))
        }
        lines = [Line(event["question"], lead="Question: "), Line(""), Line("Cast", "bold")]
        for person in (event["director"], *event["guests"]):
            about = (f" ({position(person)})" if position(person) else "") + (
                person["description"] and f": {person['description']}"
            )
            lines.append(Line(about, indent=2, lead=person["name"], lead_style=self._style(person["name"])))
        return lines

    def _turn(self, turn: Turn) -> list[Line]:
        lines = [
            Line(""),
            Line(f" [{turn['turn']}]", "dim", lead=turn["speaker"], lead_style=self._style(turn["speaker"])),
            Line(turn["text"] or "(says nothing)", indent=2),
        ]
        if turn["sources"]:
            lines.append(Line(f"read: {'; '.join(map(cite, turn['sources']))}", "dim", 2))
        if turn["next_speaker"]:
            lines.append(Line(f"→ {turn['next_speaker']}: {turn['why']}", "dim", 2))
        return lines

    def _vote(self, event: Voted) -> list[Line]:
        return [Line(""), Line(f"Vote {event['when']} the discussion", "bold")] + [
            Line(
                f": {ballot['option'] or 'no vote'}. {ballot['reason']}",
                indent=2,
                lead=name,
                lead_style=self._style(name),
            )
            for name, ballot in event["ballots"].items()
        ]
