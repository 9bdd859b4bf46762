"""Whether two titles ask for the same work.

Nearness in meaning is not enough: "Population of Macau" is very near "Population of Malta". So the
words in which two near titles differ must be near each other too, and hold no name or number.
`benchmarks/duplicates.py` measures these rules.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import numpy as np

from ...services.embedder import cosine, unpack
from ...services.text import terms

NEAR = 0.8
DIFFERENCE_NEAR = 0.5
PREFIX = re.compile(
    r"^\W*(?:(?:\w+ )?(?:task|step|todo|to do|작업|タスク)(?: ?#?\d+)? ?[:：]|\d+[.)] )\s*", re.IGNORECASE
)
ARTICLES = {"a", "an", "the", "please"}
# Digits, capitalized words after the first, and katakana.
ANCHOR = re.compile(r"\d+(?:[.,]\d+)*|(?<=[^\w])[A-ZÀ-Þ][^\W\u3000-\ud7a3]*[+#]*|^[A-Z][A-Z\d+#]+")
TOKEN = re.compile(r"[ァ-ー]+|[一-鿿]+|[ぁ-ゖ]+|[^\W_ぁ-ー一-鿿]+[+#]*")

Embed = Callable[..., list[str]]


def bare(title: str) -> str:
    """Without a label such as "Execute task:"."""
    return PREFIX.sub("", unicodedata.normalize("NFKC", title)) or title


class Titles:
    """The titles that a run knows."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._exact: dict[tuple[str, ...], int] = {}
        self._entries: list[tuple[int, str]] = []
        self._vectors: list[np.ndarray] = []

    def add(self, task_id: int, title: str, vector: str) -> None:
        self._exact.setdefault(_key(title), task_id)
        if vector:
            self._entries.append((task_id, title))
            self._vectors.append(unpack(vector))

    def original(self, title: str, vector: str) -> int | None:
        """The id of the task that this title repeats."""
        if (same := self._exact.get(_key(title))) or not (vector and self._vectors):
            return same
        scores = np.stack(self._vectors) @ unpack(vector)
        for at in np.argsort(-scores)[:3]:
            task_id, known = self._entries[at]
            if scores[at] >= NEAR and self._same_work(bare(title), bare(known)):
                return task_id
        return None

    def _same_work(self, one: str, other: str) -> bool:
        for title, rest in ((one, other), (other, one)):
            if not set(terms(" ".join(ANCHOR.findall(title)))) <= set(terms(rest)):
                return False
        swaps = _swaps(TOKEN.findall(one.casefold()), TOKEN.findall(other.casefold()))
        if len(swaps) != 1:
            return True
        return cosine(*self._embed(*swaps[0])) >= DIFFERENCE_NEAR


def _key(title: str) -> tuple[str, ...]:
    words = terms(bare(title))
    return tuple(word for at, word in enumerate(words) if word not in ARTICLES or at == len(words) - 1)


def _swaps(one: Sequence[str], other: Sequence[str]) -> list[tuple[str, str]]:
    """The places where one title has other words than the other."""
    changes = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    return [(" ".join(one[a:b]), " ".join(other[c:d])) for kind, a, b, c, d in changes if kind == "replace"]
