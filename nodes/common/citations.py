"""Citations in a model's text, checked against what exists and what was retrieved."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...services.language import Language
from ...services.llm import numbers
from ...state.fields import folded
from ...state.records import Source, cite
from .step import Step

CODE = r"```.*?```|`[^`\n]*`"
PLACE = re.compile(r"(.+?)(?:[,:]\s*|\s+)(page|p\.?|line)\s*(\d+)(?:\s*[-–]\s*\d+)?", re.IGNORECASE)
FILE = re.compile(r".+\.(?:txt|md|html?|csv|pdf|docx)", re.IGNORECASE)


@dataclass
class Citations:
    unit: str  # "turn" or "task"
    known: Collection[int]
    retrieved: Iterable[Source]
    step: Step
    where: str  # such as "The brief"

    def __post_init__(self) -> None:
        self._places = {folded(cite(s)): s for s in self.retrieved if "document" in s}

    def marks(self, cited: Iterable[int]) -> str:
        return " ".join(f"[{self.unit} {number}]" for number in cited if self._exists(number))

    def checked(self, text: str) -> str:
        """With every citation in one form, and without those that point at nothing."""
        pattern = rf"{CODE}|( ?)(?:\[([^\[\]\n]+)\](?!\()|\(([^()\n]+)\)|\b{self.unit} (\d{{1,9}})\b)"
        return re.sub(pattern, self._rewrite, text, flags=re.DOTALL | re.IGNORECASE).strip()

    def _rewrite(self, found: re.Match[str]) -> str:
        space, square, round_, bare = found.groups()
        if bare:
            return found[0] if self._exists(int(bare)) else f"{space}an unknown {self.unit}"
        inside = (square or round_ or "").strip()
        # A transcript numbers its turns "[3]". Elsewhere that may be anything.
        unit = rf"(?:{self.unit}s?\s*#?)" + ("?" if square and self.unit == "turn" else "")
        if re.fullmatch(rf"{unit}\d+(?:(?:[\s,;&–-]|and|{self.unit})+\d+)*", inside, re.IGNORECASE):
            marks = self.marks(numbers(inside))
        elif (
            PLACE.fullmatch(inside)
            if square
            else (place := PLACE.fullmatch(inside)) and FILE.fullmatch(place[1])
        ):
            marks = " ".join(filter(None, map(self._place, inside.split(";"))))
        elif square and self._places and FILE.fullmatch(inside):
            marks = self._place(inside)
        else:
            return found[0]
        return marks and f"{space}{marks}"

    def _exists(self, number: int) -> bool:
        if number not in self.known:
            self.step.warn(
                f"{self.where} cited {self.unit} {number}, which is no source. That was taken out."
            )
        return number in self.known

    def _place(self, text: str) -> str:
        if place := PLACE.fullmatch(text.strip()):
            source = self._places.get(
                folded(f"{place[1]}, {'line' if place[2].lower() == 'line' else 'page'} {place[3]}")
            )
        else:
            source = next(
                (s for s in self._places.values() if folded(s.get("document", "")) == folded(text)), None
            )
        if not source:
            self.step.warn(
                f'{self.where} cited "{text.strip()}", which was not retrieved. That was taken out.'
            )
        return f"[{cite(source)}]" if source else ""


def section(language: Language, heading: str, items: Iterable[str]) -> str:
    """A Markdown list under a heading, or nothing if there are no items."""
    lines = [f"- {item}" for item in items]
    return "\n".join([f"## {language.say(heading)}\n", *lines]) if lines else ""


def sources_section(language: Language, unit: str, uses: Iterable[tuple[int, list[Source]]]) -> str:
    """Each place in a document that was retrieved, and for which turns or tasks."""
    users: dict[str, list[str]] = {}
    for number, sources in uses:
        for source in sources:
            if "document" in source:
                users.setdefault(cite(source), []).append(f"[{unit} {number}]")
    return section(language, "Sources", (f"[{place}] · {' '.join(marks)}" for place, marks in users.items()))
