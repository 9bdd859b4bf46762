"""A page as Markdown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ..source import table
from .grids import ruled_tables
from .order import by_column, gathered, scanned_lines
from .tables import Table, follows, with_tables
from .words import RIGHT_TO_LEFT, SLANTED, WIDE_GAP, Box, Line, Word, drawn_lines, phrases_of, text_of

LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
CLAUSE = re.compile(r"(?:(?:article|section|clause|schedule|annex|§) ?)?[\dIVX]+[.\d]*[.:)]? ", re.IGNORECASE)


class Layout:
    """Of one document, whose pages come in order."""

    def __init__(self) -> None:
        self._looks = Counter[tuple[int, bool]]()
        self._open: Table | None = None  # the one that ended the page before

    def text(self, words: list[Word], rules: Sequence[Box], has_headings: bool = True) -> str:
        stamps = text_of(word for word in words if word.turn == SLANTED)
        words = _once([word for word in words if word.turn != SLANTED])
        for word in words:
            self._looks[round(word.size), word.is_bold] += len(word.text)
        owners = dict(ruled_tables(words, rules))
        blocks: list[Line | Table] = []
        for found, run in groupby(words, owners.get):
            if found is None:
                blocks += with_tables(by_column(gathered(drawn_lines(run))), self._open)
            elif found not in blocks:
                blocks.append(found)
        self._go_on(blocks)
        text = _written(blocks, self._looks.most_common(1)[0][0] if has_headings and words else None)
        text += f"\n\nAcross the page: {stamps}" * bool(stamps)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).strip()

    def _go_on(self, blocks: list[Line | Table]) -> None:
        """A table that goes on from the page before gets its header again. A running head may lie between."""
        places = [at for at, block in enumerate(blocks) if isinstance(block, Table)]
        tables = [block for block in blocks if isinstance(block, Table)]
        if (above := self._open) and tables and places[0] < 3:
            lead = [block for block in blocks[: places[0]] if isinstance(block, list)]
            is_new = any(line[0].is_bold or re.search(r"^Table|:$", text_of(line)) for line in lead[-1:])
            if not is_new and not tables[0].is_headed and follows(above.rows, tables[0].rows[0]):
                tables[0].rows.insert(0, above.rows[0])
                tables[0].header = above.header
        self._open = tables[-1] if tables and len(blocks) - places[-1] <= 3 else None


def scanned_text(words: list[Word]) -> str:
    return _written(list(with_tables(scanned_lines(words), None)), None)


def _once(words: list[Word]) -> list[Word]:
    """Bold is often faked by drawing a word twice, a hair apart."""
    seen: dict[tuple[str, int], list[Word]] = {}
    kept = []
    for word in words:
        others = seen.setdefault((word.text, round(word.low / 8)), [])
        near = 0.3 * min(word.size, word.end - word.start) if others else 0
        if not others or all(
            abs(word.start - each.start) + abs(word.low - each.low) > near for each in others
        ):
            others.append(word)
            kept.append(word)
    return kept


def _written(blocks: list[Line | Table], body: tuple[int, bool] | None) -> str:
    """`body` is the size and weight of most of the text, from which a heading stands out."""
    texts: list[str] = []
    for level, run in groupby(
        blocks, lambda block: _level(block, body) if body and isinstance(block, list) else 0
    ):
        run = list(run)
        for block in run:
            if isinstance(block, Table):
                texts.append(f"\n{table(block.rows)}\n")
                continue
            # A wide gap parts two things, unless it follows a label or a clause's number.
            text = " | ".join(map(text_of, phrases_of(block, WIDE_GAP)))
            text = re.sub(r"(^\W|^\d+\.|^\(?\w{1,4}\)|[:：]) \| (?![^|]*:$)", r"\1 ", text)
            text = text_of(block) if RIGHT_TO_LEFT.search(text) else text
            texts.append(f"{'#' * level} {text}" if level and len(run) < 4 and " | " not in text else text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(texts)).strip()


def _level(line: Line, body: tuple[int, bool]) -> int:
    text, size = " ".join(word.text for word in line), min(word.size for word in line) / max(body[0], 1)
    is_clause = bool(CLAUSE.match(text))
    if len(text) > 90 or not re.search(r"[^\W\d]{2}", text) or text[0].islower():
        return 0
    if text.endswith((".", ",", ";", "。")) and not (is_clause and len(line) < 7):
        return 0
    if size > 1.15:
        return 1 if size > 1.5 else 2
    is_bold = all(word.is_bold for word in line) and not body[1]
    return (
        3 if size > 0.9 and (is_bold or (is_clause and text.isupper() and len(phrases_of(line)) < 3)) else 0
    )
