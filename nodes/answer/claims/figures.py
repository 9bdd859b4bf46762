"""Numbers as people write them: 1,200 and 1.200, 1.2 million and 120만, rounded or not."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

SCALES = {
    "hundred": 2, "thousand": 3, "k": 3, "lakh": 5, "m": 6, "mn": 6, "mio": 6, "mln": 6, "million": 6,
    "millions": 6, "millionen": 6, "millones": 6, "miljoen": 6, "crore": 7, "b": 9, "bn": 9, "mrd": 9,
    "billion": 9, "milliard": 9, "milliards": 9, "milliarden": 9, "miljard": 9, "tn": 12, "trillion": 12,
}  # fmt: skip
MYRIADS = {
    "백": 2, "百": 2, "천": 3, "千": 3, "만": 4, "万": 4, "萬": 4, "억": 8, "億": 8, "亿": 8, "조": 12, "兆": 12,
}  # fmt: skip
ONES = "one two three four five six seven eight nine"
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
MONTHS = "january february march april may june july august september october november december"
TENS = "ten twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = (
    {word: n for row in (f"{ONES} {TEENS}", ORDINALS, MONTHS) for n, word in enumerate(row.split(), 1)}
    | {word: 10 * n for n, word in enumerate(TENS.split(), 1)}
    | {"zero": 0, "dozen": 12, "hundred": 100, "thousand": 1_000}
)
CURRENCIES = "$€£¥₩₹"

DIGITS = r"\d{1,3}(?:[ '’\u00a0\u2009\u202f]\d{3}(?!\d)){1,6}(?:[.,]\d{1,9})?|\d++(?:[.,]\d++)*+"
MYRIAD = f"[{''.join(MYRIADS)}]"
SCALE = rf"(?:[ \u00a0-]?(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
FIGURE = re.compile(
    rf"(?P<sign>[{CURRENCIES}] ?)?(?P<digits>{DIGITS})"
    rf"(?:(?P<myriads>{MYRIAD}{{1,2}}(?: ?\d[\d,]{{0,4}}{MYRIAD}{{1,2}}){{0,5}}(?:\d[\d,]{{0,3}}\d)?)|{SCALE})"
    r"(?P<percent> ?(?:[%％]|per ?cent\b|퍼센트|パーセント))?",
    re.IGNORECASE,
)
SPELLED = re.compile(
    rf"\b(?P<word>{'|'.join(WORDS)})(?:(?<=ty)[ -](?P<ones>{'|'.join(ONES.split())}))?\b{SCALE}",
    re.IGNORECASE,
)
UNIT = re.compile(rf"[ *-]{{0,3}}([{CURRENCIES}]|[^\W\d_]{{1,4}})")
NO_UNITS = {
    "a", "an", "and", "are", "as", "at", "by", "for", "from", "in", "is", "of", "on", "or", "the", "to", "with",
}  # fmt: skip
HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|some|over|under|than|least|ca|circa|etwa|rund|environ)"
    r"\.?|[~≈<>약約约]|およそ)[ *]{0,3}$",
    re.IGNORECASE,
)
REFERENCE = re.compile(
    r"(?:\b(?:section|clause|article|art|paragraph|chapter|annex|table|version|artikel)s?\.?|[§제第]) ?$",
    re.IGNORECASE,
)
ATTACHED = re.compile(r"[A-Za-z](?<!EUR|USD|GBP|CHF|JPY|KRW|CNY|INR|CAD|AUD)-?$|\b(?:19|20)\d\d[-–/]$")
RANGE = re.compile(rf" ?(?:to|and|or|[-–—~]) ?[{CURRENCIES}]?\d")
IN_A_SCALE = re.compile(  # "in millions", "(€m)", "$000"
    rf"(?<!\d )\b(?:thousands|millions|billions)\b|(?:\bin |[({CURRENCIES}] ?)(?:{'|'.join(SCALES)}|'?000s?)\b|단위|単位",
    re.IGNORECASE,
)
LONGEST = 40  # digits; more is an identifier


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    values: tuple[Decimal, ...]  # 1.200 has two, and the likelier comes first
    unit: str = ""  # a sign, or the start of the next word
    scale: int = 0  # the power of ten that a word adds
    is_open: bool = False  # its scale may stand elsewhere: it has no unit, or it begins a range
    slack: Decimal = Decimal(0)  # how far off the number may be that this one rounds

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def is_about(self, value: Decimal) -> bool:
        return any(abs(value - own) <= self.slack for own in self.values)


class Figures:
    """Those that some text holds, to look others up in."""

    def __init__(self, figures: Iterable[Figure], *, in_a_scale: bool = False) -> None:
        self.all = [*figures]
        self._values = sorted({value for figure in self.all for value in figure.values})
        self._unscaled = {v.scaleb(-f.scale) for f in self.all if f.scale for v in f.values}
        self._open = {v for f in self.all if (f.is_open or in_a_scale) and not f.scale for v in f.values}
        self.units = {figure.unit for figure in self.all if figure.unit}

    def __contains__(self, figure: Figure) -> bool:
        """A scale may stand on one side alone, as in a table "in millions", or in "3 to 5 million"."""
        return any(
            self._has(value, figure.slack)
            or (figure.scale and value.scaleb(-figure.scale) in self._open)
            or (figure.is_open and not figure.scale and value in self._unscaled)
            for value in figure.values
        )

    def _has(self, value: Decimal, slack: Decimal = Decimal(0)) -> bool:
        at = bisect_left(self._values, value - slack)
        return at < len(self._values) and self._values[at] <= value + slack


def stated(text: str) -> list[Figure]:
    """The figures that a text asserts. The digits in a name such as GPL-3 or Q4 are none, nor is the 19 of 2018–19."""
    return [
        figure
        for figure in _in_digits(text.replace("24/7", "ever"))  # an idiom; the offsets stay
        if not ATTACHED.search(text[max(0, figure.start - 6) : figure.start]) or figure.text[0] in CURRENCIES
    ]


def figures_in(text: str, *, delimited: bool = False) -> Figures:
    """Every number that a source can be read to hold. Where commas part cells, 200,300 may be two."""
    figures = [*_in_digits(text), *_in_words(text)]
    if delimited:
        figures += _in_digits(text.replace(",", ";"))
    return Figures(figures, in_a_scale=bool(IN_A_SCALE.search(text)))


def is_reference(figure: Figure, text: str) -> bool:
    """Such as the 6 of "section 6", which stands in a heading far above the words that are cited."""
    return bool(REFERENCE.search(text[max(0, figure.start - 20) : figure.start]))


def _in_digits(text: str) -> Iterator[Figure]:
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
        is_hedged = bool(HEDGE.search(text[max(0, found.start() - 20) : found.start()]))
        slack = _slack(values[0], readings[0], scale, is_hedged)
        unit = "%" if found["percent"] else (found["sign"] or "").strip() or _unit(text, found.end())
        is_open = not unit or bool(RANGE.match(text, found.end()))
        yield Figure(found[0], found.start(), tuple(values), unit, scale, is_open, slack)


def _in_words(text: str) -> Iterator[Figure]:
    for found in SPELLED.finditer(text):
        number = sum(WORDS.get((found[part] or "").lower(), 0) for part in ("word", "ones"))
        scale = SCALES.get((found["scale"] or "").lower(), 0)
        is_amount = found["word"].lower() not in f"{ORDINALS} {MONTHS}".split()
        unit = _unit(text, found.end()) if is_amount else ""
        yield Figure(found[0], found.start(), (Decimal(number).scaleb(scale),), unit, scale)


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


def _unit(text: str, at: int) -> str:
    if not (found := UNIT.match(text, at)):
        return ""
    word = found[1].casefold()
    return word[0] if word[0] > "\u2fff" else "" if word in NO_UNITS else word.removesuffix("s")
