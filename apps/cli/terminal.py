"""A run in the terminal, drawn from its events.

What is finished is printed once and scrolls away. What is under way is redrawn below it. In a pipe,
or with NO_COLOR, there are only plain lines.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...runs import Run
from ...services.settings import Settings
from ...services.text import safe
from ...state.events import Event, Waiting
from ..views import wording
from ..views.memo import Memo
from . import extract_lines, intro
from .answer_lines import earlier_lines, memo_lines
from .lines import Line, Prose, tail
from .panel_lines import PanelLines
from .task_lines import TaskLines

if TYPE_CHECKING:
    from ...runs.saved import Saved

SLOW = 2  # seconds that a piece of work lasts before its progress is worth plain lines


class Terminal:
    def __init__(self, *, stderr: bool = False, live: bool = True) -> None:
        stream = sys.stderr if stderr else sys.stdout
        is_dumb = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
        self._plain = is_dumb or not stream.isatty()
        self._out = Console(file=stream, highlight=False, markup=False, emoji=False)
        self._lock = threading.RLock()
        self._panel, self._tasks = PanelLines(), TaskLines()
        self._extract = extract_lines.ExtractLines()
        self.run: Run | None = None
        self._working: tuple[str, int, int] | None = None  # at what, how far, and of how much
        self._writing = ""
        self._has_closed = False
        self._warned: set[str] = set()
        self._tenths: dict[str, int] = {}
        self._first_seen: dict[str, float] = {}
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

    def begin(self, run: Run, given: Mapping[str, Any], settings: Settings) -> None:
        self.run = self._panel.run = run
        self._started -= run.seconds
        self._print(intro.heading(run), *intro.services(run, given, settings), *intro.question(run, given))

    def recount(self, saved: "Saved", events: Iterable[Event]) -> None:
        """A saved run: first its answer, and then how that came about."""
        run = self._panel.run = saved.run
        self._print(intro.heading(run))
        if saved.answer:
            asked = Line(saved.follow_up, lead="Follow-up: ") if saved.follow_up else intro.subject(run)
            self._print(asked, Line(""), *memo_lines(Memo.of(saved, with_entries=True)))
        self._print(*earlier_lines(saved.state.earlier, saved.state.queries))
        self._print(Line(""), Line("The record", "bold underline"))
        given = run.input | ({"documents": saved.state.library} if saved.state.setup else {})
        self._print(*intro.models(run), *intro.question(run, given))
        for event in events:
            self.show(event)
        self._print(*self._tasks.close())

    def say(self, text: str, style: str = "") -> None:
        self._print(Line(text, style))

    def warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._aside(f"Warning: {text}", "yellow")

    def show(self, event: Event) -> None:
        match event["event"]:
            case "warning":
                self.warn(event["text"])
            case "notice":
                self._aside(event["text"], "dim")
            case "working":
                self._progress(event["text"], event["done"], event["total"], key=event["text"])
            case "progress" if event["total"]:
                self._progress(extract_lines.progress(event), event["done"], event["total"])
            case "usage" if event["usage"]["calls"] >= self._calls:  # parallel tasks' may pass each other
                self._spending = wording.spending(event["usage"], event["ceiling"])
                self._calls = event["usage"]["calls"]
            case "writing":
                self._writing = event["text"]
            case "closed":
                self._writing, self._has_closed = "", True
        with self._lock:
            lines = [*self._panel.take(event), *self._tasks.take(event), *self._extract.take(event)]
        self._print(*lines)

    def end(self, saved: "Saved", flags: str = "") -> None:
        """`flags` are those that a command which goes on with the run should have too."""
        self.__exit__()
        if self._has_closed and saved.answer:
            self._print(Line(""), *memo_lines(Memo.of(saved, with_entries=True)))
        run, again = saved.run, f"convener resume {saved.run.id}{flags}"
        for warning in saved.warnings:  # also those that came with no event
            self.warn(warning)
        self._print(Line(""), Line(self._status(run.seconds), "dim"))
        for model, used in saved.meter.by_model.items() if len(saved.meter.by_model) > 1 else ():
            self._print(Line(f"{wording.model_name(model)}: {wording.spending(used)}", "dim", 2))
        if run.status == "finished" and run.kind == "extract":
            self._print(*extract_lines.ending(saved, flags))
        elif run.status == "finished":
            go_on = wording.go_on(saved)
            self.say(wording.ending(saved), "yellow" if go_on else "dim")
            if go_on:
                self.say(f"To go on: {go_on}{flags}")
            self.say(f"To share it: convener export {run.id} --output run.html", "dim")
        elif saved.waiting:
            self._print(*self._question(saved.waiting))
            self._aside(f'The run waits for you. To answer: {again} --say "TEXT"', "bold")
        elif run.status == "running":
            self.say("It is still running.")
        else:
            again = f"{wording.go_on(saved)}{flags}" if run.needs else again
            self._aside(f"{run.error or 'Interrupted.'} The run is saved. To go on: {again}", "red")

    def introduce(self, run: Run, given: Mapping[str, Any], settings: Settings) -> None:
        self._print(*intro.services(run, given, settings))

    def estimate(self, figures: Mapping[str, Any]) -> None:
        self.say(wording.forecast(figures))
        for name in ("early", "expected", "ceiling"):
            if name in figures:
                self.say(f"  {name + ':':9} {wording.spending(figures[name])}", "dim")
        promise = "The run is stopped before it passes the ceiling. --token-budget and --max-cost set it."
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

    def _progress(self, text: str, done: int, total: int, key: str = "") -> None:
        """Plain lines come at each tenth. With no `key`, the text itself says how far the work is."""
        self._working = (text, done, total) if done < total else None
        tenth, now = 10 * done // max(1, total), time.monotonic()
        is_brief = key and now - self._first_seen.setdefault(key, now) < SLOW
        if self._plain and not is_brief and tenth > self._tenths.get(key, -1):
            self._tenths[key] = tenth
            self._aside(f"{text}: {tenth * 10}%" if key else text, "dim")

    def _print(self, *lines: Line | Prose) -> None:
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
            print(safe(text), file=sys.stderr, flush=True)

    def _under_way(self) -> RenderableType:
        height = max(3, self._out.height - 4)
        parts: list[RenderableType] = []
        with self._lock:
            parts += [*self._panel.under_way(self._out, height), *self._tasks.under_way(height)]
        if writing := self._writing:
            parts += [Line(""), Line("Writing the answer", "bold"), *tail(writing, self._out, height - 2)]
        if working := self._working:
            (text, done, total), row = working, Table.grid(padding=(0, 1))
            label = Text(safe(text), no_wrap=True)
            row.add_row(ProgressBar(total, done, width=20), f"{100 * done // total}%", label)
            parts.append(row)
        status = Text(self._status(time.monotonic() - self._started), "dim")
        return Group(*parts, Padding(status, (1, 0, 0, 0)))

    def _status(self, seconds: float) -> str:
        return " · ".join(filter(None, (wording.duration(seconds), self._spending)))
