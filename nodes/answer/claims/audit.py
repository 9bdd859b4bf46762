"""Where each figure of an answer comes from: a source, the user, or a sum whose inputs come from those."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ....services.text import overlap, terms
from ....state.records import Quote
from .case import Case
from .figures import MONTH, Figure, Figures, figures_in
from .grounds import SourceText, Tracer
from .sums import Sum, sums_in, worked_out

MOST_HITS = 50  # of one figure in one source
REFERENCE = re.compile(
    r"(?:\b(?:section|clause|article|art|paragraph|chapter|annex|schedule|table|version|artikel)s?\.?|[§제第])"
    r" ?(?:[\d.]+(?:,| and| to) )*$",
    re.IGNORECASE,
)
PROPOSAL = re.compile(
    r"^\W*(?:ask|offer|propose|negotiate|request|aim|allow|set)\b(?! of)|\b(?:I|we) (?:would |will )?(?:propose|suggest|assume)\b",
    re.IGNORECASE,
)
CELLS = re.compile(r"\||\t|: |;|,(?!\d{3}\b| )")


class Audit:
    """It is made again once the checker has given its sums, and has named the writer's own figures."""

    def __init__(self, cases: Sequence[Case], tracer: Tracer) -> None:
        self._user, self._cases = tracer.user, cases
        self._cited = [*dict.fromkeys(ground for case in cases for ground in case.grounds.cited)]
        self._sources = [*dict.fromkeys([tracer.user, *self._cited, *(g for c in cases for g in c.others)])]
        self._currencies = {
            noun for ground in self._sources for noun in ground.figures.nouns if noun in "$€£¥₩₹"
        }
        sums = [each for case in cases for each in case.sums]
        asked = [text for case in cases if case.verdict for text in case.verdict.sums[:20]]
        for entry in tracer.record.values():
            sums += sums_in(entry.text)
            asked += (
                str(call["args"].get("expression"))
                for call in entry.tool_calls
                if call["name"] == "calculate"
            )
        self.sound = self._settled(
            [each for each in (*sums, *map(worked_out, asked)) if each and each.is_right]
        )
        self._results = _results(self.sound)

    def trace(self, case: Case) -> None:
        """Fill in what accounts for each of its figures, and which nothing does."""
        case.lacking, case.hits, worked = [], [], []
        statement = case.statement
        for figure in case.figures:
            is_cited = figure.start < statement.cited_until
            places = [*case.grounds.cited, *([] if is_cited else [*self._cited, *case.others])]
            if figure.is_money and self._currencies and figure.unit not in self._currencies:
                case.lacking.append(figure)
            elif is_cited and (hit := _best(figure, places, case)):
                case.hits.append(hit)
            elif result := next(self._results.find(figure), None):
                worked.append(Quote(tool="calculate", quote=f"{result.text} = {figure.text}"))
            elif hit := _best(figure, [self._user], case) or _best(figure, places, case):
                case.hits.append(hit)
            elif not self._needs_no_source(figure, case):
                case.lacking.append(figure)
        for figure in [*case.lacking] if case.hits or worked else ():
            # Beside a fact from the cited place may stand one that the answer cites elsewhere.
            if (hit := _best(figure, self._cited, case)) and self._is_repeated(figure, hit[1], case):
                case.lacking.remove(figure)
                case.hits.append(hit)
        found = [
            g.around(own.start) for _, g, own in case.hits if g is not self._user or not statement.citations
        ]
        case.proof = [*found, *worked]

    def _is_repeated(self, figure: Figure, ground: SourceText, case: Case) -> bool:
        others = (other for other in self._cases if other is not case and ground in other.grounds.cited)
        is_input = any(each.text and figure.start in (f.start for f in each.operands) for each in case.sums)
        return is_input or any(figure in Figures(other.figures) for other in others)

    def _needs_no_source(self, figure: Figure, case: Case) -> bool:
        words, grounds, is_cited = (
            case.statement.words,
            case.grounds,
            figure.start < case.statement.cited_until,
        )
        for each in case.sums:
            if each.result and each.result.start == figure.start:
                return each.is_right  # where a right sum has a wrong input, that input alone is the fault
            # The terms of a total that other working gives are its steps.
            is_step = (
                each.is_right and each.result and each not in self.sound and each.result in self._results
            )
            for own in (own for own in each.operands if own.start == figure.start):
                is_rate = not own.unit and own.values[0] % 1 and each.is_known(own, self._has_source)
                if own in each.factors or is_rate or is_step:
                    return True
        if any(
            figure in ground.framing for ground in (grounds.cited if is_cited else case.others)[:MOST_HITS]
        ):
            return True
        if REFERENCE.search(words[max(0, figure.start - 40) : figure.start]):
            return any(figure in ground.figures for ground in (*grounds.around, *self._sources))
        if figure.values[0] == 1 and figure.unit in (
            "hour",
            "day",
            "week",
            "month",
            "year",
        ):  # "within an hour"
            return True
        if is_cited and (case.statement.cites or not case.verdict):
            return False
        if case.verdict and (case.verdict.verdict == "own" or figure in _own([case])):
            return True
        # Counts, dates and proposals that cite nothing are for the checker to judge.
        is_count = not figure.unit and figure.text.isdigit() and figure.values[0] <= 12
        beside = words[max(0, figure.start - 11) : figure.end + 13]
        is_date = not figure.unit and re.fullmatch(r"\d\d?|(19|20)\d\d", figure.text) and (
            len(figure.text) == 4 or MONTH.search(beside) or re.search(r"\d\d[-/:]\d\d", beside)
        )  # fmt: skip
        return not is_cited and bool(is_count or is_date or PROPOSAL.search(words[: figure.start]))

    def _has_source(self, figure: Figure) -> bool:
        return any(figure in ground.figures for ground in self._sources)

    def _settled(self, sums: Sequence[Sum]) -> list[Sum]:
        """Those that rest on figures with a source, on the writer's stated assumptions, or on each other."""
        settled, own = list[Sum](), _own(self._cases)
        while True:
            results = _results(settled)
            new = [
                s for s in sums if s.rests_on(lambda f, r=results: f in r or f in own or self._has_source(f))
            ]
            if not new:
                return settled
            settled, sums = [*settled, *new], [each for each in sums if each not in new]


def other_rows(case: Case) -> Iterator[tuple[Figure, Quote]]:
    """Each figure that stands in a row which the claim does not name, with the row that it does name."""
    statement, said = case.statement, Figures(case.figures)
    for figure, ground, _ in case.hits:
        since = max((f.end for f in case.figures if f.end <= figure.start), default=0)
        near, every = (
            _names(f"{statement.labels} {text}")
            for text in (statement.words[since : figure.start], statement.words)
        )
        text, named, own = ground.excerpt.text, [], []
        places = [found.start for found in ground.figures.find(figure)]
        for line in re.finditer(".+", text) if len(places) < MOST_HITS and ground.kind != "user" else ():
            cells = [cell for cell in CELLS.split(line[0]) if cell.strip()]
            labels = [names for cell in cells if re.match(r"\W*[^\W\d]", cell) and (names := _names(cell))]
            if any(line.start() <= at < line.end() for at in places):
                own.append(sum(bool(label & every) for label in labels) if len(cells) > 1 and labels else 99)
            elif len(cells) > 1 and (count := sum(label <= near for label in labels)):
                named.append((count, line))
        for count, line in named:
            rivals = [
                f
                for f in figures_in(
                    line[0].replace(",", ", ") if ground.excerpt.document.endswith(".csv") else line[0]
                ).all
                if f.unit in (figure.unit, "")
            ]
            if own and count > max(own) and rivals and not any(rival in said for rival in rivals):
                yield figure, ground.around(line.start())
                break


def _names(text: str) -> set[str]:
    return {term.removesuffix("s") for term in terms(text)}


def _best(
    figure: Figure, grounds: Sequence[SourceText], case: Case
) -> tuple[Figure, SourceText, Figure] | None:
    """Of the places that hold a figure, the one that shares most words with the claim."""
    words = f"{case.statement.labels} {case.statement.words}"

    def likeness(hit: tuple[Figure, SourceText, Figure]) -> float:
        excerpt, at = hit[1].excerpt, hit[2].start
        line = (
            excerpt.text[max(0, at - 200) : at].rpartition("\n")[2]
            + excerpt.text[at : at + 200].partition("\n")[0]
        )
        return overlap(words, f"{excerpt.document} {line}") + (hit[2].noun == figure.noun)

    hits = ((figure, ground, own) for ground in grounds for own in [*ground.figures.find(figure)][:MOST_HITS])
    return max(hits, key=likeness, default=None)


def _own(cases: Iterable[Case]) -> Figures:
    """The writer's proposals and assumptions, as the checker names them."""
    judged = [(case, case.verdict) for case in cases if case.verdict]
    named = figures_in(" ; ".join(text for _, verdict in judged for text in verdict.own_figures)).all
    return Figures(
        [*named, *(f for case, verdict in judged if verdict.verdict == "own" for f in case.figures)]
    )


def _results(sums: Sequence[Sum]) -> Figures:
    """A bare result does not stand beside the same one with its unit and period, or it would pass for any."""
    written = Figures(each.outcome for each in sums if each.result)
    return Figures(
        [*written.all, *(each.outcome for each in sums if not each.result and each.outcome not in written)]
    )
