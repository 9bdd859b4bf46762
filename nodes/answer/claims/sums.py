"""Calculations that a text writes out, such as 12 × (200 hosts × $15 + $90) = $37,080."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from ....services.tools import evaluate
from .figures import CURRENCIES, Figure, stated

# Halves and quarters, the calendar, the clock, per cent and metric steps. They scale, and are never added.
EVERYDAY = {*map(Decimal, (2, 3, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1_000, 1_024, 3_600, 1_000_000))}
LONGEST = 300  # characters on one side of a sum
SIDE = re.compile(r"[^=≈|;:\n]+")
# A slash before a word makes a unit, and a hyphen in a word is no minus.
OPERATOR = re.compile(
    r"[×÷+−()^]|(?<![^\W\d])(?:[x·–-]|plus|minus|times)(?![^\W\d])|(?<!\*)\*(?!\*)|/(?!\s?[^\W\d])"
)
SPELLINGS = {
    "×": "*",
    "x": "*",
    "·": "*",
    "times": "*",
    "÷": "/",
    "plus": "+",
    "minus": "-",
    "−": "-",
    "–": "-",
}
GOES_ON = ("+", "-", "*", "/")

Token = Figure | str


@dataclass(frozen=True)
class Sum:
    text: str
    value: Decimal
    operands: Sequence[Figure]
    factors: Sequence[Figure]  # the everyday numbers among them
    result: Figure | None = None  # as the text gives it

    def gives(self, figure: Figure) -> bool:
        value = abs(self.value)
        return figure.is_about(value) or (figure.unit == "%" and figure.is_about(value * 100))

    def rests_on(self, is_known: Callable[[Figure], bool]) -> bool:
        """Whether its inputs are known. A rate of 5% is also the 0.05, the 1.05 and the 0.95 in a sum."""

        def is_rate(figure: Figure) -> bool:
            value = figure.values[0]
            rates = (value * 100, abs(value - 1) * 100) if value % 1 and value < 2 else ()
            return any(is_known(Figure(figure.text, figure.start, (rate,), "%")) for rate in rates)

        known = [is_known(figure) or is_rate(figure) for figure in self.operands]
        return any(known) and all(ok or f in self.factors for ok, f in zip(known, self.operands, strict=True))


def sums_in(text: str) -> Iterator[Sum]:
    """Each with the figure after its equals sign, which it may not give. In a = b + c = d, both lead to d."""
    chain: list[list[Token]] = []
    carried: list[Token] = []  # the last result, for a sum that goes on: "= $90; × 12 = $1,080"
    for side in SIDE.finditer(text):
        goes_on = text[side.end() : side.end() + 1] in ("=", "≈")
        if not (chain or goes_on):
            carried = []
            continue
        tokens = _tokens(text, side.start(), side.end())
        if text[side.start() - 1] == ";" and tokens and tokens[0] in GOES_ON:
            tokens = [*carried, *tokens]
        if chain and (result := next((token for token in tokens if isinstance(token, Figure)), None)):
            carried = [result]
            earlier = [found for left in chain[-3:] if (found := _sum(text, left, result))]
            yield from (found for found in earlier if found.gives(result) or not goes_on)
        chain = [*chain[-2:], tokens] if goes_on else []


def worked_out(expression: str) -> Sum | None:
    """A checker's calculation, which has no need of a result."""
    left = re.split("[=≈]", expression)[0][:LONGEST]
    return _sum(left, _tokens(left, 0, len(left)), None)


def _tokens(text: str, start: int, end: int) -> list[Token]:
    side = text[start:end]
    placed: dict[int, Token] = {
        sign.start(): SPELLINGS.get(sign[0], sign[0]) for sign in OPERATOR.finditer(side)
    }
    for figure in stated(side.replace("x", "×")):
        placed[figure.start] = replace(figure, start=start + figure.start)
    return [placed[at] for at in sorted(placed)]


def _sum(text: str, tokens: Sequence[Token], result: Figure | None) -> Sum | None:
    """Words may come before a sum, so it is the longest end of the tokens that can be worked out."""
    tokens, found = tokens[-60:], []
    for first in range(len(tokens)):
        figures = [token for token in tokens[first:] if isinstance(token, Figure)]
        if len(figures) < 2:
            break
        for reading in (0, 1) if any(len(figure.values) == 2 for figure in figures) else (0,):
            with suppress(ValueError):
                value = evaluate(" ".join(_plain(token, reading) for token in tokens[first:]))
                written = text[figures[0].start : figures[-1].end]
                opened, closed = written.count("("), written.count(")")
                written = "(" * (closed - opened) + written + ")" * (opened - closed)
                found.append(Sum(written, value, figures, _factors(tokens[first:]), result))
        if found:
            break
    return next((each for each in found if result and each.gives(result)), found[0] if found else None)


def _plain(token: Token, reading: int) -> str:
    if isinstance(token, str):
        return token
    value = token.values[reading if len(token.values) == 2 else 0]
    return f"{value / 100 if token.unit == '%' else value:f}"


def _factors(tokens: Sequence[Token]) -> list[Figure]:
    def is_scaled(at: int) -> bool:
        return any(token in ("*", "/", "^") for token in tokens[max(0, at - 1) : at + 2])

    return [
        token
        for at, token in enumerate(tokens)
        if isinstance(token, Figure)
        and token.unit not in tuple(CURRENCIES)
        and (token.values[0] == 1 or (token.values[0] in EVERYDAY and is_scaled(at)))
    ]
