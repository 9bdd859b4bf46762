"""A task run's events as lines."""

from collections.abc import Iterator, Sequence

from ...state.events import Board, Event
from ...state.records import Criterion, Source, Task, cite
from ..views.wording import count
from .lines import Line, Prose, tool_lines

MARKS = {
    "running": ("▶", "bold cyan"),
    "pending": ("○", ""),
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "duplicate": ("=", "dim"),
    "dropped": ("-", "dim"),
}
DEEPEST = 8  # levels of the tree that are indented


class TaskLines:
    def __init__(self) -> None:
        self._tasks: dict[int, Task] = {}
        self._criteria: list[Criterion] = []
        self._running: dict[int, str] = {}  # with the result so far
        self._wave = -1

    def take(self, event: Event) -> Sequence[Line | Prose]:
        if event["event"] == "board":
            return self._board(event)
        if event["event"] in ("writing", "closed"):
            return self.close()
        if event["event"] == "started":
            self._running[event["task"]] = ""
        elif event["event"] == "draft" and event["task"] in self._running:
            self._running[event["task"] or 0] = event["text"]
        elif event["event"] == "result":
            self._running.pop(event["task"]["id"], None)
            self._tasks[event["task"]["id"]] = event["task"]
            return self._result(event["task"])
        return []

    def under_way(self, height: int) -> list[Line]:
        """The criteria and the tree. Where the screen is short, what is finished gives way."""
        if not self._tasks:
            return []
        criteria = self._checklist(clipped=True)[: height // 3]
        room, rows = height - len(criteria) - len(self._running) - 2, list(self._tree())
        urgent = sorted(
            self._tasks, key=lambda at: (at not in self._running, self._tasks[at]["status"] != "pending", -at)
        )
        shown = set([at for at in urgent if self._tasks[at]["status"] != "duplicate"][: max(1, room)])
        lines = [Line(""), *criteria]
        for depth, task in rows:
            if task["id"] in shown:
                lines.append(self._row(task, depth, clipped=True))
                if draft := " ".join(self._running.get(task["id"], "").split())[-60:]:
                    lines.append(Line(f"…{draft}", "dim", 2 * depth + 4, clipped=True))
        if hidden := len(rows) - len(shown):
            lines.append(Line(f"and {hidden} more", "dim"))
        return lines

    def close(self) -> list[Line]:
        lines = [self._row(task, depth) for depth, task in self._tree()]
        self._tasks, self._running = {}, {}
        return [Line(""), Line("Tasks", "bold"), *lines] if lines else []

    def _board(self, event: Board) -> list[Line]:
        changed, self._criteria = event["criteria"] != self._criteria, event["criteria"]
        self._tasks |= {task["id"]: task for task in event["tasks"]}
        met = sum(criterion["met"] for criterion in self._criteria)
        lines = []
        if self._criteria and (event["wave"] != self._wave or changed):
            when = f"After wave {event['wave']}" if event["wave"] else "Plan"
            summary = f": {met} of {len(self._criteria)} criteria met"
            summary += f", at most {count(event['at_most'], 'task')} to go" if event["at_most"] else ""
            lines = [Line(""), Line(summary, lead=when), *(self._checklist() if changed else [])]
        self._wave = event["wave"]
        lines += [self._row(task, 1, new=True) for task in event["tasks"]]
        if event["queue"]:
            lines.append(Line(f"Queue: {_listed(event['queue'])}", "dim", 2))
        return lines

    def _checklist(self, clipped: bool = False) -> list[Line]:
        indent = 0 if clipped else 2
        return [
            Line(f"{c['text']} (task {_listed(c['evidence'])})", "", indent, "[x] ", "green", clipped)
            if c["met"]
            else Line(c["text"], "", indent, "[ ] ", "", clipped)
            for c in self._criteria
        ]

    def _result(self, task: Task) -> list[Line | Prose]:
        head = Line(f": {task['title']}", "bold", lead=f"Task {task['id']}", lead_style="bold cyan")
        context = Line(f"Context: {'; '.join(map(self._cited, task['sources'])) or 'none'}", "dim", 2)
        failure = Line(f"Failed: {task.get('error')}", "red", 2)
        result = Prose(task["result"], 2) if task["result"] else failure
        return [Line(""), head, context, *tool_lines(task["tool_calls"]), result]

    def _cited(self, source: Source) -> str:
        """A task of this run comes with its title."""
        task = None if "run" in source else self._tasks.get(source.get("task", 0))
        return f"{cite(source)} ({task['title']})" if task else cite(source)

    def _row(self, task: Task, depth: int, *, clipped: bool = False, new: bool = False) -> Line:
        mark, style = MARKS["running" if task["id"] in self._running else task["status"]]
        note = f" (after {_listed(task['depends_on'])})" if task["depends_on"] else ""
        if task["status"] == "duplicate":
            note = f" (duplicate of {task.get('duplicate_of')})"
        elif task["status"] in ("dropped", "failed"):
            note = f" ({task['status']})"
        mark = "+" if new and task["status"] == "pending" else mark
        title, lead = " ".join(task["title"].split()), f"{mark} {task['id']}. "
        return Line(title + note, "dim" if style == "dim" else "", 2 * depth, lead, style, clipped)

    def _tree(self) -> Iterator[tuple[int, Task]]:
        children: dict[int | None, list[Task]] = {}
        for task in self._tasks.values():
            if task["status"] != "duplicate":  # each was shown when it was proposed
                parent = task["parent"] if task["parent"] in self._tasks else None
                children.setdefault(parent, []).append(task)
        ahead = [(0, task) for task in reversed(children.get(None, []))]
        while ahead:
            depth, task = ahead.pop()
            yield min(depth, DEEPEST), task
            ahead += [(depth + 1, child) for child in reversed(children.get(task["id"], []))]


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(map(str, ids))
