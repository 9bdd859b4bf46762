"""Numbers as people write them: 1,200 and 1.200, 1.2 million and 120만, with their signs, units and periods."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import cast

from text_to_num import Token, find_numbers

from .units import CODES, CURRENCIES, MEASURES, period_at, unit_at

SCALES = {
    "hundred": 2, "thousand": 3, "k": 3, "lakh": 5, "m": 6, "mn": 6, "mio": 6, "mln": 6, "million": 6,
    "millions": 6, "millionen": 6, "millones": 6, "miljoen": 6, "crore": 7, "b": 9, "bn": 9, "mrd": 9,
    "billion": 9, "milliard": 9, "milliards": 9, "milliarden": 9, "miljard": 9, "tn": 12, "trillion": 12,
}  # fmt: skip
MYRIADS = {
    "백": 2, "百": 2, "천": 3, "千": 3, "만": 4, "万": 4, "萬": 4, "억": 8, "億": 8, "亿": 8, "조": 12, "兆": 12,
}  # fmt: skip
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
SHARES = {"half": 50, "a quarter": 25, "a fifth": 20, "a tenth": 10}
SHARE = re.compile(rf"\b({'|'.join(SHARES)})\b", re.IGNORECASE | re.ASCII)
MONTH = re.compile(rf"\b({'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b")

DIGITS = r"\d{1,3}(?:[ '’\u00a0\u2009\u202f]\d{3}(?!\d)){1,6}(?:[.,]\d{1,9})?|\d++(?:[.,]\d++)*+"
MYRIAD = f"[{''.join(MYRIADS)}]"
SCALE = rf"(?:[ \u00a0-]?(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
FIGURE = re.compile(
    rf"(?:(?P<currency>[{CURRENCIES}]|\b(?:{CODES})) ?(?P<minus>[-−])?)?(?P<digits>{DIGITS})"
    rf"(?:(?P<myriads>{MYRIAD}{{1,2}}(?: ?\d[\d,]{{0,4}}{MYRIAD}{{1,2}}){{0,5}}(?:\d[\d,]{{0,3}}\d)?)|{SCALE})"
    r"(?P<percent> ?(?:[%％]|per ?cent\b|퍼센트|パーセント))?",
    re.IGNORECASE,
)
SIGN = re.compile(r"(?:^|(?<![\d%)]) |[\n\t(|*:=,;~≈])([-+−–])$")
WORD = re.compile(r"[^\W\d]+|[^ -]")
HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|some|over|under|than|least|ca|circa|etwa|rund|environ)"
    r"\.?|[~≈<>약約约]|およそ)[ *]{0,3}$",
    re.IGNORECASE,
)
ATTACHED = re.compile(r"[A-Za-z]-?$|#$|\b(?:19|20)\d\d[-–/]$")
RANGE = re.compile(rf" ?(?:to|and|or|[-–—~]) ?[{CURRENCIES}]?\d")
IN_A_SCALE = re.compile(  # "in millions", "(€m)", "$000"
    rf"(?<!\d )\b(?:thousands|millions|billions)\b|(?:\bin |[({CURRENCIES}] ?)(?:{'|'.join(SCALES)}|'?000s?)\b"
    r"|(?:단위|単位)\W{0,3}(?:백만|百万|천|千)",
    re.IGNORECASE,
)
LONGEST = 40  # digits; more is an identifier


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    values: tuple[Decimal, ...]  # 1.200 has two, and the likelier comes first
    unit: str = ""  # a currency's sign, %, or a measure
    noun: str = ""  # that, or else the start of the next word
    period: str = ""
    sign: int = 0  # where one is written
    scale: int = 0  # the power of ten that a word adds
    is_open: bool = False  # its scale may stand elsewhere: it has no noun, or it begins a range
    slack: Decimal = Decimal(0)  # how far off the number may be that this one rounds

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_money(self) -> bool:
        return self.unit in tuple(CURRENCIES)

    def is_about(self, value: Decimal) -> bool:
        return any(abs(value - own) <= self.slack for own in self.values)


class Figures:
    """Those that some text holds, to look others up in."""

    def __init__(self, figures: Iterable[Figure], *, powers: Collection[int] = ()) -> None:
        """`powers` are the scales that the text gives once for all its figures."""
        self.all, self._powers = [*figures], powers
        self._sorted = sorted(((value, f) for f in self.all for value in f.values), key=lambda pair: pair[0])
        self._values = [value for value, _ in self._sorted]
        self._has_negatives = any(figure.sign < 0 for figure in self.all)
        self.nouns = {figure.noun for figure in self.all if figure.noun}

    def __contains__(self, figure: Figure) -> bool:
        return any(self.find(figure))

    def find(self, figure: Figure) -> Iterator[Figure]:
        """A unit, a period or a sign counts against a figure only where both sides give one."""
        for own in self._equal(figure):
            sign = own.sign or self._has_negatives  # a text that writes minus signs would have one here
            if figure.sign * sign >= 0 and len({figure.period, own.period} - {""}) < 2:
                yield own

    def _equal(self, figure: Figure) -> Iterator[Figure]:
        def times(factor: Decimal | int, power: int = 0) -> Iterator[Figure]:
            for value in figure.values:
                low, high = (
                    (end * factor).scaleb(power) for end in (value - figure.slack, value + figure.slack)
                )
                found = self._sorted[bisect_left(self._values, low) : bisect_right(self._values, high)]
                yield from (own for _, own in found)

        same = [*times(1)]
        # A scale may stand on one side alone, as in a table "in millions", or in "3 to 5 million".
        for power in (3, 6, 9):
            if power in self._powers or power == figure.scale:
                bare = (own for own in times(1, -power) if not own.scale)
                same += (own for own in bare if power in self._powers or (own.is_open and not self._powers))
            if figure.is_open and not figure.scale:
                same += (own for own in times(1, power) if own.scale == power)
        if figure.unit == "%":
            same += (own for own in times(1, -2) if not own.unit and own.values[0] % 1)
        yield from (own for own in same if len({figure.unit, own.unit} - {""}) < 2)
        for sizes in (sizes for sizes in MEASURES if figure.unit in sizes):
            for unit, size in sizes.items():
                if size != sizes[figure.unit]:
                    yield from (own for own in times(Decimal(sizes[figure.unit]) / size) if own.unit == unit)


def stated(text: str) -> list[Figure]:
    """Those that a text asserts. The 3 of GPL-3 is none, nor the 19 of 2018–19, nor the "two" of "two reasons"."""
    figures = [
        figure
        for figure in in_digits(text.replace("24/7", "ever"))  # an idiom; the offsets stay
        if figure.is_money or not ATTACHED.search(text[max(0, figure.start - 6) : figure.start])
    ]
    figures += (f for f in _in_words(text, ordinals=False) if f.values[0] > (1 if f.unit else 12))
    return sorted(figures, key=lambda figure: figure.start)


def figures_in(text: str, *, delimited: bool = False) -> Figures:
    """Every number that a source can be read to hold. Where commas part cells, 200,300 may be two."""
    figures = [*in_digits(text), *_in_words(text, ordinals=True)]
    figures += (Figure(m[0], m.start(), (Decimal(MONTHS.index(m[1]) + 1),)) for m in MONTH.finditer(text))
    figures += (Figure(m[0], m.start(), (Decimal(SHARES[m[1].lower()]),), "%") for m in SHARE.finditer(text))
    if delimited:
        figures += in_digits(text.replace(",", ";"))
    scales = (
        re.sub(r"^in |\W", "", found[0].lower()).removesuffix("s") for found in IN_A_SCALE.finditer(text)
    )
    return Figures(
        figures, powers={SCALES.get(scale, 3 if scale.endswith((*"0천千",)) else 6) for scale in scales}
    )


def in_digits(text: str) -> Iterator[Figure]:
    for found in FIGURE.finditer(text):
        if len(found["digits"]) > LONGEST:
            continue
        readings = _readings(found["digits"])
        if not readings or " " in found["digits"]:  # a date, a version, or cells of a row
            pieces = [*re.finditer(r"\d+", found["digits"])]
            if not readings:
                yield from (Figure(p[0], found.start("digits") + p.start(), (Decimal(p[0]),)) for p in pieces)
                continue
            readings += [Decimal(piece[0]) for piece in pieces]
        scale = SCALES.get((found["scale"] or "").lower(), 0)
        values = [reading.scaleb(scale) for reading in readings]
        if found["myriads"]:
            values = [_myriads(reading, found["myriads"]) for reading in readings]
            scale = values[0].adjusted() - readings[0].adjusted()
        unit = "%" if found["percent"] else unit_at(found["currency"] or "", 0)[0]
        yield _figure(text, found.span(), values, readings[0], scale, unit, -bool(found["minus"]))


class _Word(Token):
    def __init__(self, found: re.Match[str]) -> None:
        self.found = found

    def text(self) -> str:
        return self.found[0]


def _in_words(text: str, *, ordinals: bool) -> Iterator[Figure]:
    words = [*WORD.finditer(text)]
    for number in find_numbers([*map(_Word, words)], "en", 0):
        first, last = words[cast(int, number.start)], words[cast(int, number.end) - 1]
        is_scale = first[0].lower() in SCALES and not text.endswith(" a ", 0, first.start())  # of "5 million"
        if (ordinals or not number.is_ordinal) and len(first[0]) > 1 and not is_scale:
            value = Decimal(f"{number.value:f}").normalize() + 0
            yield _figure(text, (first.start(), last.end()), [value], value, 0, "", 0)


def _figure(
    text: str,
    span: tuple[int, int],
    values: list[Decimal],
    written: Decimal,
    scale: int,
    unit: str,
    sign: int,
) -> Figure:
    (start, end), before = span, text[max(0, span[0] - 20) : span[0]]
    unit, noun = (unit, unit) if unit else unit_at(text, end)
    if signed := SIGN.search(before):
        sign = 1 if signed[1] == "+" else -1
    slack = _slack(values[0], written, scale, bool(HEDGE.search(before)))
    is_open = not noun or bool(RANGE.match(text, end))
    return Figure(
        text[start:end], start, (*values,), unit, noun, period_at(text, end), sign, scale, is_open, slack
    )


def _readings(digits: str) -> list[Decimal]:
    digits = re.sub(r"[^\d.,]", "", digits)
    readings = []
    for group, point in (",.", ".,"):
        if re.fullmatch(
            rf"(?:\d+|(?!0)\d{{1,3}}(?:\{group}\d\d)*(?:\{group}\d{{3}})+)(?:\{point}\d+)?", digits
        ):
            readings.append(Decimal(digits.replace(group, "").replace(point, ".")))
    # Three decimals after a comma are too rare to let 1,200 stand for 1.2.
    return readings[:1] if "," in digits else [*dict.fromkeys(readings)]


def _myriads(first: Decimal, rest: str) -> Decimal:
    """As in 1억 2천5백만: a small unit scales its number, and a large one all since the last large one."""
    total, group, number = Decimal(0), Decimal(0), first
    for token in re.findall(r"\d+|\S", rest.replace(",", "")):
        if token not in MYRIADS:
            number = Decimal(token)
        elif MYRIADS[token] < 4:
            group, number = group + number.scaleb(MYRIADS[token]), Decimal(0)
        else:
            total, group, number = total + (group + number).scaleb(MYRIADS[token]), Decimal(0), Decimal(0)
    return total + group + number


def _slack(value: Decimal, written: Decimal, scale: int, is_hedged: bool) -> Decimal:
    """Half of the last digit. Zeros at the end are exact, unless the figure is large or follows an "about"."""
    last_digit = Decimal(1).scaleb(int(written.as_tuple().exponent) + scale)
    if is_hedged or value >= 10_000:
        coarsest = Decimal(1).scaleb(int(value.normalize().as_tuple().exponent))
        last_digit = coarsest if last_digit >= 1 else last_digit
    return min(last_digit, value / 5) if is_hedged else min(last_digit / 2, value / 25)
