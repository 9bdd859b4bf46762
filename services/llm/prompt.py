"""A prompt that knows what it can do without.

Servers charge little for a prefix that they have seen. So a prompt runs from what never changes,
through what only grows, to what is particular to this call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ...state.records import Range
from ..text import clip, size

Kind = Literal["essential", "history", "cast", "facts"]
SHORTEST_PART = 40  # bytes; less than this says nothing


@dataclass(frozen=True)
class Part:
    """When room is short, history loses its oldest parts, and cast and facts are cut evenly."""

    text: str
    kind: Kind = "essential"
    number: int | None = None  # of the turn that it holds
    shows: Range | None = None  # of a document

    @cached_property
    def size(self) -> int:
        return size(self.text) + 1 if self.text else 0

    def within(self, most: int) -> "Part":
        if most < SHORTEST_PART:
            return replace(self, text="", shows=None)
        if shows := self.shows and self.shows.copy():  # about as far as the text goes
            shows["last"] = shows["first"] + (shows["last"] - shows["first"]) * most // self.size
            shows["cut"] = True
        return replace(self, text=clip(self.text, most - 1), shows=shows)


@dataclass(frozen=True)
class Prompt:
    system: Sequence[Part]  # the same for a whole run
    record: Sequence[Part] = ()  # it only grows, a part at a time
    tail: Sequence[Part] = ()  # this call's own

    @property
    def user(self) -> list[Part]:
        return [*self.record, *self.tail]

    def then(self, *parts: Part | str) -> "Prompt":
        """Text is taken as an instruction: it is essential, and stands after an empty line."""
        added = [Part(part and f"\n{part}") if isinstance(part, str) else part for part in parts]
        return replace(self, tail=[*self.tail, *added])

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in (*self.system, *self.user))

    @property
    def essential_size(self) -> int:
        return sum(part.size for part in (*self.system, *self.user) if part.kind == "essential")

    def texts(self) -> tuple[str, str]:
        system, user = ("\n".join(p.text for p in parts if p.text) for parts in (self.system, self.user))
        return system, user.lstrip("\n")

    def within(self, most: int, keep: int = 0) -> "Prompt":
        """At most `most` bytes, or else the essential parts alone. The first `keep` parts count as essential."""
        if self.size <= most:
            return self
        parts = [*self.system, *self.user]
        groups = {
            kind: [at for at, part in enumerate(parts) if part.kind == kind and at >= keep]
            for kind in ("history", "cast", "facts")
        }
        wanted = [sum(parts[at].size for at in group) for group in groups.values()]
        for (kind, group), room in zip(
            groups.items(), _shares(wanted, most - self.size + sum(wanted)), strict=True
        ):
            sizes = [parts[at].size for at in group]
            for at, share in zip(
                group, (_newest if kind == "history" else _evenly)(sizes, room), strict=True
            ):
                if share < parts[at].size:
                    parts[at] = parts[at].within(share)
        record, tail = len(self.system), len(parts) - len(self.tail)
        return Prompt(parts[:record], parts[record:tail], parts[tail:])


def _shares(wanted: Sequence[int], room: int) -> list[int]:
    """Split `room` equally, and pass on what the small ones do not need."""
    given, room = [0] * len(wanted), max(0, room)
    for served, at in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        given[at] = min(wanted[at], room // (len(wanted) - served))
        room -= given[at]
    return given


def _evenly(wanted: Sequence[int], room: int) -> list[int]:
    """Where equal shares would say nothing, the first parts are kept."""
    kept = max(1, room // SHORTEST_PART)
    return _shares(wanted[:kept], room) + [0] * len(wanted[kept:])


def _newest(wanted: Sequence[int], room: int) -> list[int]:
    given = []
    for want in reversed(wanted):
        given.append(min(want, room))
        room -= given[-1]
    return given[::-1]
