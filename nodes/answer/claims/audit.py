"""Which figures of an answer have a source, or follow from figures that have one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import islice

from .figures import CURRENCIES, Figure, Figures, figures_in, is_reference, stated
from .grounds import Grounds, SourceText, Tracer
from .sums import Sum, sums_in, worked_out

ROUNDS = 4  # of sums that use each other's results
MOST_GIVEN = 30  # of the user's figures, that a step left unwritten may start from


class FigureAudit:
    def __init__(self, answer: str, tracer: Tracer, cited: Sequence[SourceText]) -> None:
        self._answer, self._tracer, self._cited = answer, tracer, cited
        self._given = tracer.user.figures

    @cached_property
    def written(self) -> list[Sum]:
        """The answer's sums that are right, and whose inputs have a source."""
        own = {*map(id, self._in_answer)}
        return [each for each in self._sound if id(each) in own]

    def lacking(
        self, words: str, grounds: Grounds, quotes: Sequence[str], sums: Sequence[str]
    ) -> list[Figure]:
        """The figures of a claim that nothing accounts for. `quotes` and `sums` are the checker's."""
        if not stated(words):
            return []
        direct = [*(ground.figures for ground in grounds.cited), figures_in("\n".join(quotes)), self._given]
        direct += (
            figures_in(f"{g.excerpt.document} {g.excerpt.context}") for g in grounds.cited[:MOST_GIVEN]
        )

        def is_sourced(figure: Figure) -> bool:
            return any(figure in figures for figures in direct)

        def is_input(figure: Figure) -> bool:
            return is_sourced(figure) or figure in self._results

        own = [*sums_in(words)]
        offered = _settled([*filter(None, map(worked_out, sums))], is_input)
        excused = {
            figure.start
            for each in own
            for figure in each.operands
            if figure in each.factors
            or replace(each, operands=[figure], factors=[]).rests_on(self._or_one_step(is_sourced))
        }
        # Where a right sum has a wrong input, that input alone is the fault.
        excused |= {each.result.start for each in own if each.result and each.gives(each.result)}
        return [
            figure
            for figure in stated(words)
            if not (figure.start in excused or is_input(figure) or any(s.gives(figure) for s in offered))
            and not (is_reference(figure, words) and any(figure in g.figures for g in grounds.around))
        ]

    @cached_property
    def _in_answer(self) -> list[Sum]:
        return [each for each in sums_in(self._answer) if each.result and each.gives(each.result)]

    @cached_property
    def _sound(self) -> list[Sum]:
        """With the sums of the turns and tasks, as an answer often gives a total alone."""
        sums = [*self._in_answer]
        for entry in self._tracer.record.values():
            sums += (each for each in sums_in(entry.text) if each.result and each.gives(each.result))
            asked = (
                call["args"].get("expression") for call in entry.tool_calls if call["name"] == "calculate"
            )
            sums += filter(None, (worked_out(str(expression)) for expression in asked))
        if not sums:
            return []
        known = Figures(
            figure for ground in (self._tracer.user, *self._cited) for figure in ground.figures.all
        )
        return _settled(sums, self._or_one_step(known.__contains__))

    @cached_property
    def _results(self) -> Figures:
        return _results(self._sound)

    def _or_one_step(self, is_sourced: Callable[[Figure], bool]) -> Callable[[Figure], bool]:
        """Writers skip a step: the user's 60 seats less 20 free ones are "40", and 200 hosts at $70 "$14,000"."""

        def others(figure: Figure) -> Iterator[Decimal]:
            for given in islice(filter(None, (each.values[0] for each in self._given.all)), MOST_GIVEN):
                yield figure.values[0] / given
                if figure.unit not in tuple(CURRENCIES):
                    yield given - figure.values[0]

        return lambda figure: (
            is_sourced(figure) or any(is_sourced(Figure("", 0, (value,))) for value in others(figure))
        )


def _settled(sums: Sequence[Sum], is_known: Callable[[Figure], bool]) -> list[Sum]:
    """Those that rest on known figures, or on each other."""
    settled: list[Sum] = []
    for _ in range(ROUNDS):
        results = _results(settled)
        found = [each for each in sums if each.rests_on(lambda f, also=results: f in also or is_known(f))]
        if len(found) == len(settled):
            break
        settled = found
    return settled


def _results(sums: Iterable[Sum]) -> Figures:
    return Figures(
        Figure(each.text, 0, (abs(each.value), *(each.result.values if each.result else ())), is_open=True)
        for each in sums
    )
