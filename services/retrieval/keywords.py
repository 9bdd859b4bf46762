"""BM25 over several libraries at once.

Each library is indexed alone, but a word's rarity is counted over all of them when a question is
asked. Otherwise the scores of a fetched page could not be compared with those of a large file.
"""

import math
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from Stemmer import Stemmer

from ..text import DENSE, JOINED
from .excerpt import Excerpt

K1, B = 1.2, 0.75
PAIRED = f"{DENSE}{JOINED}가-힣"  # no spaces, or in Korean endings that are joined to the word
MARKS = "\u0900-\u0963\u0966-\u0dff"  # Indic scripts, whose vowel signs are no letters to `\w`
RUN = re.compile(f"[{PAIRED}]+")
WORD = re.compile(rf"(?:[^\W_{PAIRED}]|[{MARKS}])+[+#]*")


class Keywords:
    """Terms are kept as checksums in one flat array: a table of unique numbers needs no vocabulary."""

    def __init__(self, passages: list[Excerpt]) -> None:
        self.passages = passages
        stemmer = Stemmer("english")
        terms, counts, ends, lengths = array("I"), array("H"), array("q"), array("I")
        for passage in passages:
            found = _terms(f"{passage.document[-200:]}\n{passage.context}\n{passage.text}", stemmer)
            terms.extend(found)
            counts.extend(found.values())
            ends.append(len(terms))
            lengths.append(found.total())
        self._terms, self._counts, self._ends, self.lengths = map(np.asarray, (terms, counts, ends, lengths))

    def having(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        """The passages that hold a term, and how often each does."""
        found = np.flatnonzero(self._terms == term)
        return np.searchsorted(self._ends, found, "right"), self._counts[found]


def match(indexes: Sequence[Keywords], query: str) -> tuple[np.ndarray, float]:
    """Each passage's score, and the share of the query, weighed by rarity, that any passage holds."""
    lengths = np.concatenate([index.lengths for index in indexes])
    starts = np.cumsum([0, *(len(index.passages) for index in indexes)])
    damping = K1 * (1 - B + B * lengths / (lengths.mean() or 1))
    scores, known, asked = np.zeros(len(lengths)), 0.0, 0.0
    for term in _terms(query, Stemmer("english")):
        found = [index.having(term) for index in indexes]
        where = np.concatenate([at + start for (at, _), start in zip(found, starts, strict=False)])
        counts = np.concatenate([counts for _, counts in found])
        rarity = math.log(1 + (len(lengths) - len(where) + 0.5) / (len(where) + 0.5))
        scores[where] += rarity * counts / (counts + damping[where])
        known, asked = known + rarity * bool(len(where)), asked + rarity
    return scores, known / (asked or 1)


def _terms(text: str, stemmer: Stemmer) -> Counter[int]:
    text = unicodedata.normalize("NFKC", text).casefold()
    pairs = [run[at : at + 2] for run in RUN.findall(text) for at in range(len(run) - 1 or 1)]
    return Counter(map(crc32, map(str.encode, stemmer.stemWords(WORD.findall(text)) + pairs)))
