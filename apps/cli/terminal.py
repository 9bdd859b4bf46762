"""A run in the terminal, drawn from its events.

What is finished is printed once and scrolls away. What is under way is redrawn below it. In a pipe,
or with NO_COLOR, there are only plain lines.
"""

import os
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...runs import Run
from ...state.events import Event, Waiting, Working
from ..views import wording
from .intro import introduction, roles
from .lines import Line
from .panel_lines import PanelLines
from .task_lines import TaskLines

DRAFT_LINES = 8


class Terminal:
    def __init__(self, *, stderr: bool = False, live: bool = True) -> None:
        stream = sys.stderr if stderr else sys.stdout
        is_dumb = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
        self._plain = is_dumb or not stream.isatty()
        self._out = Console(file=stream, highlight=False, markup=False, emoji=False)
        self._lock = threading.RLock()
        self._panel, self._tasks = PanelLines(), TaskLines()
        self.run: Run | None = None
        self._working: Working | None = None
        self._tenths: dict[str, int] = {}
        self._spending, self._calls = "", -1
        self._started = time.monotonic()
        self._is_live, self._live = live and not self._plain, None

    def __enter__(self) -> Self:
        if self._is_live:  # a new one each time, as one that is restarted erases the lines above it
            self._live = Live(
                console=self._out,
                get_renderable=self._under_way,
                transient=True,
                refresh_per_second=6,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def begin(self, run: Run, given: Mapping[str, Any]) -> None:
        self.run, self._started = run, self._started - run.seconds
        self._print(*introduction(run, given))

    def say(self, text: str, style: str = "") -> None:
        self._print(Line(text, style))

    def show(self, event: Event) -> None:
        if event["event"] == "warning":
            self._aside(f"Warning: {event['text']}", "yellow")
        elif event["event"] == "notice":
            self._aside(event["text"], "dim")
        elif event["event"] == "working":
            self._progress(event)
        elif event["event"] == "usage":
            if event["usage"]["calls"] >= self._calls:  # parallel tasks each know only their own part
                self._spending = wording.spending(event["usage"], event["ceiling"])
                self._calls = event["usage"]["calls"]
        elif event["event"] == "closed":
            ending = Line(wording.ending(event["stop_reason"]), "bold")
            self._print(Line(""), *self._tasks.close(), ending, Line(""))
            self._markdown(event["text"])
        else:
            with self._lock:
                lines = [*self._panel.take(event), *self._tasks.take(event)]
            self._print(*lines)

    def end(self, run: Run, waiting: Waiting | None) -> None:
        self.__exit__()
        self._print(Line(""), Line(self._status(run.seconds), "dim"))
        again = f"convener resume {run.id}"
        if run.status == "finished":
            if flag := wording.HIGHER_CAP.get(run.stop_reason or ""):
                self.say(f"To go on: {again} {flag}", "dim")
            self.say(f"To share it: convener export {run.id} --output run.html", "dim")
        elif waiting:
            self._print(*self._question(waiting))
            self._aside(f'The run waits for you. To answer: {again} --say "TEXT"', "bold")
        elif run.status == "running":
            self.say("It is still running.")
        else:
            self._aside(f"{run.error or 'Interrupted.'} The run is saved. To go on: {again}", "red")

    def estimate(self, run: Run, estimate: Mapping[str, Any]) -> None:
        self._print(Line(f"Model: {run.model}"), *roles(run))
        for name, usage in estimate.items():
            self.say(f"{name.capitalize() + ':':9} {wording.spending(usage)}")
        promise = "The run is stopped before it passes the ceiling. --token-budget and --max-cost lower that."
        self.say(promise, "dim")

    def ask(self, waiting: Waiting) -> str | None:
        """None at the end of the input."""
        self.__exit__()
        self._print(*self._question(waiting))
        print("> ", end="", file=self._out.file, flush=True)
        began, line = time.monotonic(), sys.stdin.readline()
        self._started += time.monotonic() - began
        self.__enter__()
        return line.strip() if line else None

    def _question(self, waiting: Waiting) -> list[Line]:
        if waiting["kind"] == "turn":
            lines = [Line(f"Your turn, {waiting['speaker']}.", "bold")]
        else:
            lines = [Line(f"{at}. {option}", indent=2) for at, option in enumerate(waiting["options"], 1)]
            lines += [Line(f"{task['id']}. {task['title']}", indent=2) for task in waiting["queue"]]
            lines.append(Line(f"{waiting['speaker'] or 'Review'}: {waiting['prompt']}", "bold"))
        return [Line(""), *lines, *([Line(waiting["problem"], "yellow")] if waiting["problem"] else [])]

    def _progress(self, event: Working) -> None:
        self._working = event if event["done"] < event["total"] else None
        tenth = 10 * event["done"] // max(1, event["total"])
        if self._plain and tenth > self._tenths.get(event["text"], -1):
            self._tenths[event["text"]] = tenth
            self._aside(f"{event['text']}: {tenth * 10}%", "dim")

    def _print(self, *lines: Line) -> None:
        if not self._plain:
            if lines:
                self._out.print(Group(*lines))
            return
        with self._lock:
            self._out.file.write("".join(f"{line}\n" for line in lines))
            self._out.file.flush()

    def _aside(self, text: str, style: str) -> None:
        """On standard error, unless that is the same screen."""
        if not self._plain and sys.stderr.isatty():
            self._print(Line(text, style))
        else:
            print(wording.safe(text), file=sys.stderr, flush=True)

    def _markdown(self, text: str) -> None:
        if self._plain:
            self._print(Line(text))
            return
        markdown = Markdown("", hyperlinks=False)
        from ..views.markup import tokens

        markdown.parsed = tokens(text)
        self._out.print(markdown)

    def _under_way(self) -> RenderableType:
        with self._lock:
            height = max(3, self._out.height - 4)
            parts: list[RenderableType] = [
                *self._panel.under_way(self._out.width * min(DRAFT_LINES, height) // 2),
                *self._tasks.under_way(height),
            ]
        if working := self._working:
            row = Table.grid(padding=(0, 1))
            share = f"{100 * working['done'] // working['total']}%"
            bar = ProgressBar(working["total"], working["done"], width=20)
            row.add_row(bar, share, Text(wording.safe(working["text"]), no_wrap=True))
            parts.append(row)
        status = Text(self._status(time.monotonic() - self._started), "dim")
        return Group(*parts, Padding(status, (1, 0, 0, 0)))

    def _status(self, seconds: float) -> str:
        return " · ".join(filter(None, (wording.duration(seconds), self._spending)))
