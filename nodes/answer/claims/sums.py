"""Calculations that a text writes out, such as 12 × (200 hosts × $15 + $90) = $37,080."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from ....services.tools import evaluate
from .figures import Figure, in_digits

# Halves and quarters, the calendar, the clock, per cent and metric steps. They scale, and are never added.
EVERYDAY = {*map(Decimal, (2, 3, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1_000, 1_024, 3_600, 1_000_000))}
MOST_TOKENS = 120  # on one side of a sum
SIDE = re.compile(r"[^=≈|;:\n]+")
# A slash before a word makes a unit, and a hyphen in a word is no minus.
OPERATOR = re.compile(
    r"[×÷+−()^]|(?<=% )of(?= \W?\d)|"
    r"(?<=[\d)])(?:\*\*(?=\d)|[⁰¹²³⁴-⁹]+)|"
    r"(?<![^\W\d])(?:[x·–-]|plus|minus|less|times)(?![^\W\d])|(?<!\*)\*(?!\*)|/(?!\s?[^\W\d])"
)
SPELLINGS = {
    "×": "*", "x": "*", "·": "*", "times": "*", "of": "*", "÷": "/", "**": "^",
    "plus": "+", "minus": "-", "less": "-", "−": "-", "–": "-",
}  # fmt: skip
WORKING = re.compile(
    r"[×÷+^]|% of \W?\d|[\d ][x*][ \d]| (?:[-−–/]|plus|minus|less) "
)  # which no range or date has
BRACKETED = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)")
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
        is_equal = figure.is_about(value) or (figure.unit == "%" and figure.is_about(value * 100))
        return is_equal and figure.sign * self.value >= 0

    @property
    def is_right(self) -> bool:
        """Terms that were rounded may add up to a little more or less than their total."""
        if not self.result or self.gives(self.result):
            return True
        off = abs(self.value - self.result.values[0])
        return off <= min(self.value / 5_000, len(self.operands) * min(f.slack for f in self.operands))

    @property
    def outcome(self) -> Figure:
        """What it gives, with the unit and the period that the text gives that."""
        values = (abs(self.value), *(self.result.values if self.result else ()))
        figure = self.result or Figure("", 0, ())
        return replace(
            figure, text=self.text, values=values, sign=-(self.value < 0) or figure.sign, is_open=True
        )

    def is_known(self, figure: Figure, has_source: Callable[[Figure], bool]) -> bool:
        """Of an input. A rate of 5% is also the 0.05, the 1.05 and the 0.95 in a sum."""
        value = figure.values[0]
        rates = (value * 100, abs(value - 1) * 100) if value % 1 and value < 2 and not figure.unit else ()
        return any(map(has_source, (figure, *(Figure("", 0, (rate,), "%") for rate in rates))))

    def rests_on(self, has_source: Callable[[Figure], bool]) -> bool:
        unknown = [figure for figure in self.operands if not self.is_known(figure, has_source)]
        return len(unknown) < len(self.operands) and all(figure in self.factors for figure in unknown)


def sums_in(text: str) -> Iterator[Sum]:
    """Each with the figure after its equals sign, which it may not give. In a = b + c = d, both lead to d."""
    chain: list[list[Token]] = []
    carried: list[Token] = []  # the last result, for a sum that goes on: "= $90; × 12 = $1,080"
    for side in SIDE.finditer(text):
        goes_on = text[side.end() : side.end() + 1] in ("=", "≈")
        # A sum's result may also stand before it, or in the next cell.
        for part in (*[side] * (not (chain or goes_on)), *BRACKETED.finditer(text, *side.span())):
            if WORKING.search(part[0]) and (found := _sum(text, _tokens(text, *part.span()), None)):
                yield found
        if not (chain or goes_on):
            carried = []
            continue
        tokens = _tokens(text, side.start(), side.end())
        if text[side.start() - 1] == ";" and tokens and tokens[0] in GOES_ON:
            tokens = [*carried, *tokens]
        if chain and (result := next((token for token in tokens if isinstance(token, Figure)), None)):
            written = next(in_digits(side[0]), result)
            carried = [result]
            result = replace(result, sign=written.sign * (written.text == result.text))
            earlier = [found for left in chain[-3:] if (found := _sum(text, left, result))]
            yield from (found for found in earlier if found.gives(result) or not goes_on)
        chain = [*chain[-2:], tokens] if goes_on else []


def worked_out(expression: str) -> Sum | None:
    """What a model gave the calculator, or the checker gave as a figure's working."""
    text = re.sub(r",(?!\d{3}\b)", ", ", re.split("[=≈]", expression)[0])
    # Of a date, the day is traced: a source may leave the year out, and spell the month in any language.
    days = re.sub(r"\b\d{4}-\d\d-0?(?=\d)", "", text)
    tokens = _tokens(days, 0, len(days))
    try:
        value = evaluate(text)
    except ValueError:
        return _sum(text, tokens, None) if days == text else None
    figures = [token for token in tokens if isinstance(token, Figure)]
    places = [
        figure for figure in figures if "round" in text and figure.text.isdigit() and figure.values[0] < 7
    ]
    return Sum(expression, value, figures, [*_factors(tokens), *places])


def _tokens(text: str, start: int, end: int) -> list[Token]:
    side = text[start:end]
    placed: dict[int, Token] = {
        sign.start(): f"^{unicodedata.normalize('NFKC', sign[0])}"
        if sign[0].isdigit()
        else SPELLINGS.get(sign[0], sign[0])
        for sign in OPERATOR.finditer(side)
    }
    for figure in in_digits(side):
        if figure.is_money or not re.search(r"[A-Za-wyz]-?$", side[: figure.start][-2:]):
            placed[figure.start] = replace(figure, start=start + figure.start, sign=0)
    return [placed[at] for at in sorted(placed)]


def _sum(text: str, tokens: Sequence[Token], result: Figure | None) -> Sum | None:
    """Words may come before a sum, so it is the longest end of the tokens that can be worked out."""
    tokens, found = tokens[-MOST_TOKENS:], []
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
        and not token.is_money
        and (token.values[0] == 1 or tokens[at - 1] == "^" or (token.values[0] in EVERYDAY and is_scaled(at)))
    ]
