"""A PDF page's letters to lines and tables.

The order of drawing is kept, since it follows the columns. pdfplumber's own `extract_text` takes
quadratic time to drop doubled letters, and gives vertical writing one letter a line.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pdfminer.layout import LTChar
from pdfplumber.table import Table

from .source import spanned, table

UNKNOWN = "\ufffd"
WORD_GAP, CELL_GAP = 0.15, 0.7  # as shares of the letters' height
LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc]")
LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d]+(?:[.,:/-][A-Za-z\d]+|(?<=[A-Za-z]) [A-Za-z]+)*")
NUMBER = re.compile(r"[-+−(]?[$€£¥]?\d[\d.,\s]*[%)]?")


@dataclass(slots=True)
class Word:
    """`start` and `end` run along its line, whichever way that goes. `x` and `y` are on the page."""

    text: str
    start: float
    end: float
    low: float
    high: float
    x: float
    y: float
    line: int = 0

    @property
    def size(self) -> float:
        return self.high - self.low

    def beside(self, other: "Word") -> bool:
        return min(self.high, other.high) - max(self.low, other.low) > min(self.size, other.size) / 2


Phrase = list[Word]


def page_text(chars: Iterable[LTChar], grids: Sequence[Table], left: float, top: float) -> str:
    words = list(_words(_letters(chars, left, top)))
    tables: list[str] = []
    owners: dict[int, int] = {}
    for grid in grids:
        inside = [word for word in _within(words, grid.bbox) if id(word) not in owners]
        rows = list(_ruled_rows(grid, inside))
        if sum(len(set(row) - {""}) > 1 for row in rows) > 1:  # else it is a frame
            owners |= {id(word): len(tables) for cell in grid.cells for word in _within(inside, cell)}
            tables.append(table(rows))
    blocks = []
    for owner, run in groupby(words, lambda word: owners.get(id(word))):
        if owner is None:
            blocks += _prose([list(line) for _, line in groupby(run, lambda word: word.line)])
        else:
            blocks.append(tables[owner])
            tables[owner] = ""
    text = "\n\n".join(filter(None, blocks))
    return LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _letters(chars: Iterable[LTChar], left: float, top: float) -> Iterator[Word]:
    seen: dict[tuple[str, int, int], tuple[float, float]] = {}
    for char in chars:
        text, (x0, y0, x1, y1) = char.get_text(), char.bbox
        # Bold is often faked by drawing a letter twice, a hair apart.
        near = ((text, int(x0) + dx, int(y0) + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1))
        if any(
            key in seen and abs(seen[key][0] - x0) + abs(seen[key][1] - y0) < 0.4 * (x1 - x0) for key in near
        ):
            continue
        seen[text, int(x0), int(y0)] = x0, y0
        across, up = char.matrix[:2]
        if abs(up) > abs(across):
            box = (y0, y1, -x1, -x0) if up > 0 else (-y1, -y0, x0, x1)
        elif char.adv < 0:  # vertical writing
            box = (-y1, -y0, x0, x1)
        else:
            box = (x0, x1, y0, y1) if across > 0 else (-x1, -x0, -y1, -y0)
        yield Word(
            UNKNOWN if text.startswith("(cid:") else text, *box, left + (x0 + x1) / 2, top - (y0 + y1) / 2
        )


def _words(letters: Iterable[Word]) -> Iterator[Word]:
    lines: list[list[Word]] = []
    for letter in letters:
        if lines and letter.beside(lines[-1][-1]):
            lines[-1].append(letter)
        else:
            lines.append([letter])
    for number, line in enumerate(lines):
        if RIGHT_TO_LEFT.search("".join(letter.text for letter in line)):
            line.sort(key=lambda letter: letter.start)
        word = last = None
        for letter in line:
            if letter.text.isspace():
                word = None
            elif word and last and -word.size < letter.start - word.end < WORD_GAP * word.size:
                # A footnote's mark must not become the last digit of a figure.
                raised = letter.size < 0.85 * last.size and letter.low > last.low + 0.2 * last.size
                word.text += f"^{letter.text}" if raised and letter.text in "0123456789-−" else letter.text
                word.end, last = max(word.end, letter.end), letter
            else:
                word = last = letter
                word.line = number
                yield word


def _joined(words: Iterable[Word]) -> str:
    text = " ".join(word.text for word in words)
    if RIGHT_TO_LEFT.search(text):  # it was put together from the left
        if len(RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text)):
            return LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], text[::-1])
        letter = RIGHT_TO_LEFT.pattern
        return re.sub(f"{letter}(?: ?{letter})*", lambda run: run[0][::-1], text)
    return text


def _phrases(line: Sequence[Word]) -> list[Phrase]:
    """A line, cut at each gap that is too wide for a space."""
    phrases = [[line[0]]]
    for before, word in pairwise(line):
        if abs(word.start - before.end) > CELL_GAP * word.size:
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def _within(words: Iterable[Word], box: Sequence[float]) -> list[Word]:
    left, top, right, bottom = box
    return [word for word in words if left <= word.x < right and top <= word.y < bottom]


def _ruled_rows(grid: Table, words: list[Word]) -> Iterator[list[str]]:
    lefts = sorted({cell[0] for cell in grid.cells})
    for top in sorted({cell[1] for cell in grid.cells}):
        cells = [cell for cell in grid.cells if cell[1] <= top < cell[3] - 1]
        band = [word for word in words if any(cell[1] <= word.y < cell[3] for cell in cells)]
        columns: list[list[tuple[Word, str]]] = [[] for _ in lefts]
        for cell in cells:
            covered = [at for at, left in enumerate(lefts) if cell[0] <= left < cell[2] - 1]
            inside = _within(band, cell)
            if not covered or (cell[1] < top and not spanned(_joined(inside))):
                continue
            repeat = 1 < len(covered) < len(lefts)
            for _, line in groupby(inside, lambda word: word.line):
                line = list(line)
                phrases = _phrases(line) if len(covered) > 1 else [line]
                if len(phrases) > 1:  # columns whose rules stop short of this row
                    for at, part in groupby(line, lambda word: bisect(lefts, word.x) - 1):
                        part = list(part)
                        columns[at].append((part[0], _joined(part)))
                else:
                    for at in covered if repeat and spanned(_joined(line)) else covered[:1]:
                        columns[at].append((line[0], _joined(line)))
        # Several rows of figures may share one ruled band, and then each has its own first cell.
        stacked = [
            [" ".join(text for word, text in column if word.beside(first)) for column in columns]
            for first, _ in columns[0]
        ]
        if (
            len(stacked) > 1
            and all(any(map(NUMBER.fullmatch, row[1:])) for row in stacked)
            and all(sum(word.beside(first) for first, _ in columns[0]) == 1 for c in columns for word, _ in c)
        ):
            yield from stacked
        else:
            yield [" ".join(text for _, text in column) for column in columns]


def _prose(lines: list[list[Word]]) -> Iterator[str]:
    """Lines as they are, but as a table where three or more of them stand in three or more columns."""
    plain: list[str] = []
    for gapped, group in groupby(map(_phrases, lines), lambda phrases: len(phrases) > 1):
        rows = list(group)
        if gapped and len(rows) > 2 and (cells := _aligned(rows)):
            yield "\n".join(plain)
            yield table(cells)
            plain = []
        else:
            plain += [_joined(word for phrase in row for word in phrase) for row in rows]
    yield "\n".join(plain)


def _aligned(rows: list[list[Phrase]]) -> list[list[str]] | None:
    starts, reach = [], float("-inf")
    for start, end in sorted((phrase[0].start, phrase[-1].end) for row in rows for phrase in row):
        if start > reach:
            starts.append(start)
        reach = max(reach, end)
    cells = [[""] * len(starts) for _ in rows]
    for line, row in zip(cells, rows, strict=True):
        for phrase in row:
            at = bisect(starts, phrase[0].start) - 1
            if line[at]:  # two cells in one column: these are not its columns
                return None
            line[at] = _joined(phrase)
    return cells if len(starts) > 2 else None
