"""A pass over the documents: what is left to read, what that will cost, and the next batch of it."""

import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ...services.budget import OutOfBudget
from ...services.estimate import BYTES_A_TOKEN, Planned, asking_for_a_cap, expected_use
from ...services.llm import Templates
from ...services.retrieval import Excerpt, Library
from ...state import limits
from ...state.extract import ExtractState
from ...state.records import Usage
from ...state.run import Setup
from ...state.table import Column, Order, Reading, key_of, rows_of
from ...state.usage import usage
from ..common.evidence import Evidence
from ..common.step import Step
from .calls import PROMPTS, ReadCalls
from .lines import Line, lines_of
from .reading import Reader, pooled
from .small import calls_for

DEFAULT_PASS = 2_000_000  # tokens of documents that a run reads with no cap of the user's
BATCH = 64  # documents for each call in flight. Only a batch's end waits for its slowest call.
HOPELESS = 20  # documents that fail before any is read
CELL_BYTES = 70  # in a reply, usually
NUMBERING = 1.08  # what line numbers and overlaps add
PROGRESS_SECONDS = 0.2
USUAL_COLUMNS = [Column(name="-" * 20, type="text", description="-" * 120)] * 6


@dataclass
class Extraction:
    step: Step
    library: Library
    names: Sequence[str]  # of the documents to read
    order: Order
    readings: Mapping[str, Reading | None]
    parallel: int | None = None
    prompts: Templates = PROMPTS
    is_given_up: bool = False

    @cached_property
    def calls(self) -> ReadCalls:
        return calls_for("worker", ExtractState(), self.step).reader(
            self.step, self.order["per"], self.prompts
        )

    @property
    def width(self) -> int:
        return min(self.parallel or self.calls.parallel, self.step.services.caps.parallel or limits.PARALLEL)

    @cached_property
    def todo(self) -> dict[str, list[Column]]:
        """The columns that each document is yet to be read for. Those that were never tried come first."""
        new = {
            name: self.order["columns"] or USUAL_COLUMNS for name in self.names if not self.readings.get(name)
        }
        read = ((name, reading) for name in self.names if (reading := self.readings.get(name)))
        return new | {name: columns for name, reading in read if (columns := self._lacking(reading))}

    def planned(self) -> Planned:
        """The calls that are left, as so many of the average one."""
        calls, sent, cells = 0, 0.0, 0
        for name, columns in self.todo.items():
            size, groups = self._size(name) * NUMBERING, len(self.calls.groups(columns))
            count = math.ceil(size / self.calls.part_bytes)
            calls, sent = calls + count * groups, sent + size * groups
            cells += len(columns) * (max(count, size // 200) if self.order["per"] == "item" else count)
        if not calls:
            return Planned(None, 0, times=0)
        blank = [Line(1, Excerpt("-" * 20, "-"), 0, 1, 1)]
        columns = self.calls.groups(next(iter(self.todo.values())))[0]
        return Planned(
            self.calls.read(columns, blank, blank),
            CELL_BYTES * cells / calls,
            sent / calls,
            calls,
            min(calls, self.width),
        )

    def estimate(self) -> Usage:
        """Of what is left, under no cap."""
        return expected_use(self.step.services, self.planned()) if self.todo else usage()

    @property
    def is_large(self) -> bool:
        return sum(map(self._size, self.todo)) > DEFAULT_PASS * BYTES_A_TOKEN

    def refusal(self, setup: Setup) -> str:
        """Why the pass is not begun, if it is large and the user has set no cap."""
        operators = self.step.services.caps
        if (setup.token_budget, setup.max_cost) != (
            operators.token_budget,
            operators.max_cost,
        ) or not self.is_large:
            return ""
        work = f"Reading {len(self.todo):,} documents"
        return asking_for_a_cap(work, self.estimate(), self.step.account.meter.usage)

    def read_batch(self) -> dict[str, Reading]:
        """A document that the budget cut off is not among them."""
        step, width = self.step, self.width
        slots, progress, done = threading.Semaphore(width), Progress(self), dict[str, Reading]()

        def read(name: str) -> None:
            if step.is_out_of_budget or progress.is_hopeless:
                return
            known, lines = self.readings.get(name), lines_of(self.library, name)
            with suppress(OutOfBudget):
                rows = Reader(step, self.calls, lines, slots, width).read(
                    self.todo[name], known["rows"] if known else []
                )
                done[name] = reading = Reading(round=self.order["round"], rows=rows)
                step.emit(
                    {
                        "event": "rows",
                        "document": name,
                        "rows": rows_of(name, reading, self.keys, self.order["per"]),
                    }
                )
                progress.add(reading)

        batch = [*self.todo][: BATCH * width]
        progress.tell()
        pooled(step, read, batch, width)
        progress.tell()
        # A reply that could not be used has shown the model a document, and yet nothing was read.
        step.account.shown[:] = [
            part for part in step.account.shown if (got := done.get(part["document"])) and not _failures(got)
        ]
        if progress.is_hopeless:
            step.warn(
                f"The reading was given up, as the first {HOPELESS} documents all failed. Try another model."
            )
        self.is_given_up = progress.is_hopeless
        return {name: done[name] for name in batch if name in done}

    @cached_property
    def keys(self) -> dict[str, str]:
        return {column["name"]: key_of(column) for column in self.order["columns"]}

    def _lacking(self, reading: Reading) -> list[Column]:
        retries = reading["round"] < self.order["round"]

        def lacks(name: str) -> bool:
            cells = (
                row["cells"].get(self.keys[name]) for row in reading["rows"] if name not in row["corrected"]
            )
            return any(not cell or (retries and cell["status"] == "failed") for cell in cells)

        lacking = [column for column in self.order["columns"] if lacks(column["name"])]
        is_unlisted = self.order["per"] == "item" and not any(row["at"] for row in reading["rows"])
        return self.order["columns"] if lacking and is_unlisted else lacking

    def _size(self, name: str) -> int:
        return self.library.sizes.get(name) or self.library.lengths[name]


def possible_extraction(evidence: Evidence) -> list[Planned]:
    """The pass that a planner may order, if a default ceiling is to pay for it."""
    if evidence.fits("planner"):
        return []
    library, order = evidence.documents, Order(name="", columns=[], per="document", round=0)
    work = Extraction(evidence.step, library, [*library.sizes], order, {})
    return [] if work.is_large else [work.planned()]


def retries(reading: Planned) -> Planned:
    """A call must reserve far more than it will use, which a ceiling over a few documents has to allow for."""
    return replace(reading, writes=math.inf, times=3)


class Progress:
    def __init__(self, extraction: Extraction) -> None:
        self._step, self._total = extraction.step, len(extraction.names)
        self._before, self._lock = self._total - len(extraction.todo), threading.Lock()
        self._has_read = any(each and not _failures(each) for each in extraction.readings.values())
        self._done = self._failed = 0
        self._began = self._told = time.monotonic()

    @property
    def is_hopeless(self) -> bool:
        return not self._has_read and self._failed >= HOPELESS

    def add(self, reading: Reading) -> None:
        with self._lock:
            self._done += 1
            self._failed += _failures(reading)
            self._has_read |= self._failed < self._done
        if time.monotonic() - self._told > PROGRESS_SECONDS:
            self.tell()

    def tell(self) -> None:
        with self._lock:
            self._told, done = time.monotonic(), self._before + self._done
            left = (self._total - done) * (self._told - self._began) / self._done if self._done else None
            used = self._step.account.meter.usage
            self._step.emit(
                {"event": "progress", "done": done, "total": self._total, "usage": used, "seconds_left": left}
            )


def _failures(reading: Reading) -> bool:
    return any(cell["status"] == "failed" for row in reading["rows"] for cell in row["cells"].values())
