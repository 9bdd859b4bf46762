"""One document is read: each part for each group of columns, and then the parts are put together."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from ...services.budget import OutOfBudget
from ...services.llm import Call, Fatal, ModelRetry, TooLong
from ...state.errors import NoReply, RunError
from ...state.fields import folded
from ...state.table import Cell, Column, Found, key_of
from ..common.step import Step
from .calls import PROMPTS, ReadCalls
from .cells import cell_of, failed
from .forms import CutOff, Rows
from .lines import Line, parts_of

T = TypeVar("T")
R = TypeVar("R")

ITEMS_A_CALL = 40
DEEPEST = 5  # halvings of a part

Pointing = list[tuple[Cell, list[Line]]]  # a row's cells in the order of the columns, each with its lines


def pooled(step: Step, work: Callable[[T], R], items: Sequence[T], width: int) -> list[R]:
    """`width` at a time, each as soon as another has ended. After a failure no more are begun."""
    if len(items) == 1:
        return [work(items[0])]
    ahead, results = [*enumerate(items)][::-1], dict[int, R]()

    def serve(_: int) -> None:
        try:
            while taken := _pop(ahead):
                results[taken[0]] = work(taken[1])
        finally:
            ahead.clear()

    step.account.each(serve, range(min(width, len(items))))
    return [results[at] for at in range(len(items))]


def _pop(items: list[T]) -> T | None:
    try:
        return items.pop()
    except IndexError:
        return None


@dataclass
class Reader:
    """Raises OutOfBudget, and RunError where no other document could be read either."""

    step: Step
    calls: ReadCalls
    lines: list[Line]
    slots: threading.Semaphore  # shared by all the documents
    width: int

    def read(self, columns: Sequence[Column], known: Sequence[Found]) -> list[Found]:
        """The rows that are known, with these columns filled in."""
        rows = [Found(at=row["at"], cells={**row["cells"]}, corrected=row["corrected"]) for row in known]
        groups = self.calls.groups(columns)
        if self.calls.per == "item" and not any(row["at"] for row in rows):
            try:
                rows, groups = self._items(groups[0]), groups[1:]
            except NoReply as why:
                return [Found(at=[], cells=_by_key(columns, _all_failed(why, columns)), corrected={})]
        elif not rows:
            rows = [Found(at=[], cells={}, corrected={})]

        def fill(group: Sequence[Column]) -> None:
            try:
                filled = (
                    self._of_items(group, rows) if self.calls.per == "item" else [self._of_document(group)]
                )
            except NoReply as why:
                filled = [_all_failed(why, group)] * len(rows)
            for row, cells in zip(rows, filled, strict=True):
                row["cells"] |= _by_key(group, cells)

        pooled(self.step, fill, groups if rows else [], self.width)
        return rows

    def _of_document(self, columns: Sequence[Column]) -> list[Cell]:
        by_column = [_distinct(found) for found in zip(*self._all_parts(columns), strict=True)]
        cells = [found[0][0] for found in by_column]
        if disputed := [at for at, found in enumerate(by_column) if len(found) > 1]:
            settled = self._settle([columns[at] for at in disputed], [by_column[at] for at in disputed])
            for at, cell in zip(disputed, settled, strict=True):
                cells[at] = cell
        return cells

    def _settle(self, columns: Sequence[Column], candidates: Sequence[Pointing]) -> list[Cell]:
        """Values that parts disagree on are put to the model once, side by side."""
        cited = {
            line.number + near
            for found in candidates
            for _, ls in found
            for line in ls
            for near in (-1, 0, 1)
        }
        part = [line for line in self.lines if line.number in cited] or self.lines[:1]
        values = [[str(cell["value"]) for cell, _ in found] for found in candidates]
        note = PROMPTS.render("_settle", {"disputed": zip((c["name"] for c in columns), values, strict=True)})
        try:
            verdicts = [cell for cell, _ in self._ask(columns, part, note)[0]]
        except OutOfBudget:
            raise
        except (NoReply, TooLong) as why:
            verdicts = [failed(why)] * len(columns)

        def doubtful(found: Pointing, values: list[str]) -> Cell:
            evidence = [quote for cell, _ in found for quote in cell["evidence"]]
            why = f"its parts disagree: {' | '.join(values)}"
            return Cell(value=found[0][0]["value"], status="doubtful", evidence=evidence, why=why)

        return [
            verdict if verdict["status"] == "found" else doubtful(found, said)
            for verdict, found, said in zip(verdicts, candidates, values, strict=True)
        ]

    def _items(self, columns: Sequence[Column]) -> list[Found]:
        """An item where two parts overlap is given twice, and is known by the lines that are its own."""
        rows: list[Found] = []
        taken: set[int] = set()
        for found in self._by_part(columns):
            cited = [{line.number for _, lines in row for line in lines} for row in found]
            times = Counter(number for numbers in cited for number in numbers)
            own = [{n for n in ns if times[n] == min(map(times.__getitem__, ns))} for ns in cited]
            for row, numbers in zip(found, own, strict=True):
                if not (numbers and numbers <= taken) and any(cell["status"] != "absent" for cell, _ in row):
                    cells = _by_key(columns, [cell for cell, _ in row])
                    rows.append(Found(at=sorted(numbers) or [1], cells=cells, corrected={}))
            taken.update(*cited)
        return rows

    def _of_items(self, columns: Sequence[Column], rows: Sequence[Found]) -> list[list[Cell]]:
        """Further columns, of items that are known."""
        filled: dict[int, list[Cell]] = {}
        for part in parts_of(self.lines, self.calls.part_bytes):
            here = [
                at for at, row in enumerate(rows) if at not in filled and row["at"][-1] <= part[-1].number
            ]
            for some in (here[at : at + ITEMS_A_CALL] for at in range(0, len(here), ITEMS_A_CALL)):
                note = PROMPTS.render("_items", {"items": [rows[at]["at"] for at in some]})
                try:
                    found = self._ask(columns, part, note, len(some))
                except TooLong as error:
                    raise NoReply(error) from error
                filled |= {at: [cell for cell, _ in row] for at, row in zip(some, found, strict=True)}
        return [filled[at] for at in range(len(rows))]

    def _all_parts(self, columns: Sequence[Column]) -> list[Pointing]:
        return [row for found in self._by_part(columns) for row in found]

    def _by_part(self, columns: Sequence[Column]) -> list[list[Pointing]]:
        parts = [*parts_of(self.lines, self.calls.part_bytes)]
        return [
            each
            for halves in pooled(self.step, partial(self._halving, columns), parts, self.width)
            for each in halves
        ]

    def _halving(
        self, columns: Sequence[Column], part: Sequence[Line], depth: int = 0
    ) -> list[list[Pointing]]:
        """A part whose prompt or reply proves too long is read in halves."""
        try:
            return [self._ask(columns, part)]
        except (TooLong, CutOff) as error:
            if len(part) == 1 or depth == DEEPEST:
                raise NoReply(error) from error
        halves = part[: len(part) // 2], part[len(part) // 2 :]
        return [found for half in halves for found in self._halving(columns, half, depth + 1)]

    def _ask(
        self, columns: Sequence[Column], part: Sequence[Line], note: str = "", count: int | None = None
    ) -> list[Pointing]:
        call, shown = self.calls.read(columns, part, self.lines, note), {line.number: line for line in part}
        count = count if self.calls.per == "item" else 1

        def counted(reply: Rows) -> Rows:
            reply = call.check(reply) if call.check else reply
            if count and len(reply.rows) != count:
                raise ModelRetry(f"it had {len(reply.rows)} rows, and not {count}")
            return reply

        found = []
        for row in self._call(replace(call, check=counted)).rows:
            cited = [[shown[n] for n in sorted({*cell.lines}) if n in shown] for cell in row.cells]
            cells = map(cell_of, (cell.value for cell in row.cells), cited, columns)
            found.append([*zip(cells, cited, strict=True)])
        return found

    def _call(self, call: Call[Rows]) -> Rows:
        """An outage stops the run for a later resume. A document fails only where the server is well."""
        with self.slots:
            try:
                return self.step.call(call)
            except RunError as error:
                if isinstance(error, Fatal | TooLong) or not self.step.model("worker").is_up():
                    raise
                raise NoReply(f"the model answers other calls but not this one: {error}") from error


def _distinct(found: Sequence[tuple[Cell, list[Line]]]) -> Pointing:
    """The different values that parts give for one column. Those with evidence go before the others."""
    best = min((cell["status"] for cell, _ in found), key=["found", "doubtful", "absent"].index)
    values: dict[str, tuple[Cell, list[Line]]] = {}
    for cell, lines in found:
        if cell["status"] == best:
            values.setdefault(folded(str(cell["value"])), (cell, lines))
    return [*values.values()]


def _by_key(columns: Sequence[Column], cells: Sequence[Cell]) -> dict[str, Cell]:
    return dict(zip(map(key_of, columns), cells, strict=True))


def _all_failed(why: NoReply, columns: Sequence[Column]) -> list[Cell]:
    if isinstance(why, OutOfBudget):  # the document has not failed, and waits for a higher cap
        raise why
    return [failed(why)] * len(columns)
