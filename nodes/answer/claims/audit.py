"""Where each figure of an answer comes from: a source, the user, or a sum whose inputs come from those."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ....services.text import overlap, terms
from ....state.records import Quote
from .case import Case
from .figures import MONTH, Figure, Figures, figures_in
from .grounds import SourceText, Tracer
from .sums import Sum, sums_in, worked_out
from .units import CURRENCIES

TIMES = ("hour", "day", "week", "month", "year")
MOST_HITS = 50  # of one figure in one source
REFERENCE = re.compile(
    r"(?:\b(?:section|clause|article|art|paragraph|chapter|annex|schedule|table|version|artikel)s?\.?|[§제第])"
    r" ?(?:[\d.]+(?:,| and| to) )*$",
    re.IGNORECASE,
)
PROPOSAL = re.compile(
    r"(?:^\W*|, )(?:ask|offer|propose|negotiate|request|aim)\b(?! of| \w\b)"
    r"|\b(?:I|we) (?:would |should )?(?:propose|suggest|assume|ask)\b",
    re.IGNORECASE,
)
CELLS = re.compile(r"\||\t|: |[;,](?! )")
LONGEST_ROW = 300  # characters on each side of a figure


class Audit:
    """It is made again once the checker has given its sums, and has named the writer's own figures."""

    def __init__(self, cases: Sequence[Case], tracer: Tracer) -> None:
        self._user, self._cases, self._assumed = tracer.user, cases, _own(cases)
        self._anywhere = tracer.anywhere
        self._cited = [*dict.fromkeys(ground for case in cases for ground in case.grounds.cited)]
        self._sources = [*dict.fromkeys([tracer.user, *self._cited, *(g for c in cases for g in c.others)])]
        sums = [each for case in cases for each in case.sums]
        asked = [text for case in cases if case.verdict for text in case.verdict.sums[:20]]
        for entry in tracer.record.values():
            sums += sums_in(entry.text)
            asked += (
                str(call["args"].get("expression"))
                for call in entry.tool_calls
                if call["name"] == "calculate"
            )
        right = [each for each in (*sums, *map(worked_out, asked)) if each and each.is_right]
        self.sound = self._settled(right)
        self._results = _results(self.sound)
        self._shaky = _results(
            [each for case in cases for each in case.sums if each.result and each.is_right]
        )

    def trace(self, case: Case) -> None:
        """Fill in what accounts for each of its figures, and which nothing does."""
        case.lacking, case.shaky, case.hits, worked = [], [], [], []
        statement = case.statement
        for figure in case.figures:
            is_cited = figure.start < statement.cited_until
            places = [*case.grounds.cited, *([] if is_cited else [*self._cited, *case.others])]
            if not self._is_in_currency(figure):
                case.lacking.append(figure)
            elif is_cited and (hit := _best(figure, places, case)):
                case.hits.append(hit)
            elif result := next(self._results.find(figure), None):
                worked.append(Quote(tool="calculate", quote=f"{result.text} = {figure.text}"))
            elif hit := _best(figure, [self._user], case) or _best(figure, places, case):
                case.hits.append(hit)
            elif not self._needs_no_source(figure, case):
                (case.shaky if figure in self._shaky else case.lacking).append(figure)
        for figure in [*filter(self._is_in_currency, case.lacking)] if case.hits or worked else ():
            # Beside a fact from the cited place may stand one that the answer cites elsewhere.
            if (hit := _best(figure, self._cited, case)) and self._is_repeated(figure, hit[1], case):
                case.lacking.remove(figure)
                case.hits.append(hit)
        elsewhere = self._anywhere(statement) if case.lacking and case.hits and statement.citations else []
        case.leads = [hit for figure in case.lacking if (hit := _best(figure, elsewhere, case))]
        found = [
            g.around(own.start) for _, g, own in case.hits if g is not self._user or not statement.citations
        ]
        case.proof = [*found, *worked]

    def _is_in_currency(self, figure: Figure) -> bool:
        """A bare number may be given a currency, but not one that no source has."""
        if not figure.is_money or any(figure.unit in ground.figures.nouns for ground in self._sources):
            return True
        return not any(ground.figures.nouns & {*CURRENCIES} for ground in self._sources)

    def _is_repeated(self, figure: Figure, ground: SourceText, case: Case) -> bool:
        others = (other for other in self._cases if other is not case and ground in other.grounds.cited)
        is_input = any(figure.start in (f.start for f in each.operands) for each in case.sums)
        is_telling = figure.unit or figure.values[0] > 12
        return is_input or bool(is_telling and any(figure in Figures(other.figures) for other in others))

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
            is_known = any(figure in ground.figures for ground in (*grounds.around, *self._sources))
            return is_known or (not is_cited and figure in _own([case]))  # as of a law that the writer names
        if figure.values[0] == 1 and figure.unit in TIMES:  # "within an hour"
            return True
        if (
            is_cited and case.statement.cites
        ):  # the checker's word alone does not free a figure of its citation
            return figure in _own([case]) and bool(PROPOSAL.search(words[: figure.start]))
        return figure in _own([case]) or (not is_cited and _is_for_the_checker(figure, words))

    def _has_source(self, figure: Figure) -> bool:
        return figure in self._assumed or any(figure in ground.figures for ground in self._sources)

    def _settled(self, sums: Sequence[Sum]) -> list[Sum]:
        """Those that rest on figures with a source, on the writer's stated assumptions, or on each other."""
        settled: list[Sum] = []
        while True:
            results = _results(settled)
            new = [s for s in sums if s.rests_on(lambda f, r=results: f in r or self._has_source(f))]
            if not new:
                return settled
            settled, sums = [*settled, *new], [each for each in sums if each not in new]


def other_rows(case: Case) -> Iterator[tuple[Figure, Quote]]:
    """Each cited figure that stands in a row which the claim does not name, with the row that it does name."""
    statement = case.statement
    for figure, ground, _ in (hit for hit in case.hits if hit[1] in case.grounds.cited):
        since = max((f.end for f in case.figures if f.end <= figure.start), default=0)
        near = _names(f"{statement.labels} {statement.words[since : figure.start]}")
        every = near | _names(statement.words)
        own = [_row(g, found.start)[1] for g in case.grounds.cited for found in g.figures.find(figure)]
        if not all(own) or [{"null"}] in own:  # it stands in prose too, or in a query's row of totals
            continue
        fit = max((sum(bool(label & every) for label in labels) for labels in own), default=0)
        for rival in (f for f in ground.figures.all if f.unit in (figure.unit, "") and f.text[-1].isdigit()):
            (start, end), labels = _row(ground, rival.start)
            if sum(label <= near for label in labels) > fit and not any(
                start <= found.start < end for each in case.figures for found in ground.figures.find(each)
            ):
                yield figure, ground.around(rival.start)
                break


def _row(ground: SourceText, at: int) -> tuple[tuple[int, int], list[set[str]]]:
    """The line that holds a place, and the words of each of its cells of text. Prose has none."""
    text = ground.excerpt.text
    start = text.rfind("\n", max(0, at - LONGEST_ROW), at) + 1 or max(0, at - LONGEST_ROW)
    line = text[start : at + LONGEST_ROW].partition("\n")[0]
    cells = [cell for cell in CELLS.split(line) if terms(cell)]
    labels = [_names(cell) for cell in cells if re.match(r"\W*[^\W\d]", cell) and len(cells) > 1]
    return (start, start + len(line)), labels


def _is_for_the_checker(figure: Figure, words: str) -> bool:
    """A count, a date or a proposal. Where it cites nothing, it is most often the writer's own."""
    before, beside = words[: figure.start], words[max(0, figure.start - 11) : figure.end + 13]
    if PROPOSAL.search(before) or (
        figure.unit in TIMES and re.search(r"(?i)\b(?:after|in|within) $", before)
    ):
        return True
    if figure.unit or not figure.text.isdigit():
        return False
    is_day = figure.values[0] < 60 and (MONTH.search(beside) or re.search(r"\d[-/:]\d\d", beside))
    return bool(figure.values[0] <= 12 or is_day or 1900 < figure.values[0] < 2100)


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
    # The user's 60 seats are no source of 60 weeks.
    hits = (hit for hit in hits if hit[1].kind != "user" or not figure.unit or hit[2].unit or not hit[2].noun)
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
