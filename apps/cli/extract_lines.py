"""An extraction's events as lines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...state.events import Event, Progress
from ..views import wording
from .lines import Line

if TYPE_CHECKING:
    from ...runs.saved import Saved

MOST_FAILURES = 10  # that are named as they happen


class ExtractLines:
    def __init__(self) -> None:
        self._failures = 0

    def take(self, event: Event) -> Sequence[Line]:
        if event["event"] == "columns":
            lines = [Line(""), Line(f", with a row for each {event['per']}", lead="Columns")]
            for column in event["columns"]:
                about = f": {column['description']}" if column["description"] else ""
                kind = " | ".join(column.get("choices", [])) or column["type"]
                lines.append(Line(f" ({kind}){about}", indent=2, lead=column["name"]))
            return lines
        if event["event"] == "rows":
            cells = (cell for row in event["rows"] for cell in row["cells"].values())
            if why := next((cell.get("why") for cell in cells if cell["status"] == "failed"), None):
                self._failures += 1
                if self._failures <= MOST_FAILURES:
                    return [Line(f"{event['document']} failed, as {why}.", "red", 2)]
        return []


def progress(event: Progress) -> str:
    left = event["seconds_left"]
    time = f" · about {wording.duration(left)} left" if left and left >= 1 else ""
    documents = f"{event['done']:,} of {wording.count(event['total'], 'document')}"
    return f"{documents} · {wording.spending(event['usage'])}{time}"


def ending(saved: "Saved", flags: str) -> list[Line]:
    """What is left to read, and the command that reads it."""
    state, again = saved.state, f"convener resume {saved.run.id}"
    save = Line(f"To save the table: convener export {saved.run.id} --output table.xlsx", "dim")
    if not state.estimate:
        return [save]
    command = wording.go_on(saved) or again + " --limit all" * (state.stop_reason == "limit")
    cost = wording.spending(state.estimate)
    return [Line(f"To read the rest (about {cost}): {command}{flags}", "yellow"), save]
