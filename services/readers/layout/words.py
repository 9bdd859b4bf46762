"""A word with its place on the page, and the lines and phrases that words make."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..source import joined

Box = tuple[float, float, float, float]  # left, bottom, right, top

UNKNOWN = "\ufffd"
SLANTED = -1  # in place of a number of turns: a watermark or a stamp
# As multiples of the letters' height.
WORD_GAP, CELL_GAP, WIDE_GAP, PROSE_WIDTH = 0.15, 0.7, 3, 10
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc]")
LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d]+(?:[.,:/-][A-Za-z\d]+|(?<=[A-Za-z]) [A-Za-z]+)*")
NUMBER = re.compile(r"[-+−(]?[$€£¥]?\d[\d.,\s]*[%)]?")


def turned(box: Sequence[float], quarters: int) -> Box:
    """To the right."""
    left, bottom, right, top = box
    for _ in range(quarters % 4):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


@dataclass(slots=True, eq=False)
class Word:
    """Its edges are measured with the page turned so that the word is upright."""

    text: str
    start: float
    end: float
    low: float
    high: float
    turn: int = 0
    is_bold: bool = False
    size: float = field(init=False)

    def __post_init__(self) -> None:
        self.size = self.high - self.low

    def beside(self, other: "Word") -> bool:
        overlap = min(self.high, other.high) - max(self.low, other.low)
        return self.turn == other.turn and overlap > min(self.size, other.size) / 2

    def centre(self, turn: int = 0) -> tuple[float, float]:
        x, y = (self.start + self.end) / 2, (self.low + self.high) / 2
        return turned((x, y, x, y), turn - self.turn)[:2]


Line = list[Word]


def drawn_lines(words: Iterable[Word]) -> list[Line]:
    """In the order of drawing."""
    lines: list[Line] = []
    for word in words:
        if lines and word.beside(lines[-1][-1]):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.start) for line in lines]


def level_lines(words: Iterable[Word]) -> list[Line]:
    """By their places alone."""
    rows: list[Line] = []
    for word in sorted(words, key=lambda word: -word.low - word.high):
        if rows and word.beside(rows[-1][0]):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.start) for row in rows]


def text_of(words: Iterable[Word]) -> str:
    text = joined([" ".join([word.text for word in words])])
    if RIGHT_TO_LEFT.search(text):  # it was put together from the left
        if len(RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text)):
            text = LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], text[::-1])
            return re.sub(r"(?<!\S)\) ?([^()]*?) ?\(", r"(\1)", text)  # PDFium mirrors brackets
        letter = RIGHT_TO_LEFT.pattern
        return re.sub(f"{letter}(?: ?{letter})*", lambda run: run[0][::-1], text)
    return text


def phrases_of(line: Line, gap: float = CELL_GAP) -> list[Line]:
    """A line, cut at each gap that is too wide for a space."""
    phrases = [[line[0]]]
    for before, word in pairwise(line):
        if word.start - before.end > gap * word.size:
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def is_long(phrase: Line) -> bool:
    return phrase[-1].end - phrase[0].start > PROSE_WIDTH * phrase[0].size
