"""Whether two titles ask for the same work.

Nearness in meaning is not enough: "Summarise chapter 1" is very near "Summarise chapter 2". A task that
is wrongly dropped costs more than one that runs twice, so near titles must pass some rules too.
`benchmarks/duplicates.py` measures them.
"""

import re
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher

import numpy as np

from ...services.retrieval import cosine, unpack
from ...services.text import terms

NEAR = 0.8
VERBS_NEAR = 0.5
REWORDED = 10  # new words at most. Long titles about one subject are all near, whatever they ask for.
PREFIX = re.compile(
    r"^\W*(?:(?:\w+ )?(?:task|step|todo|to do|작업|タスク)(?: ?#?\d+)? ?[:：]|\d+[.)] )\s*", re.IGNORECASE
)
ARTICLES = {"a", "an", "the", "please"}
# What must not differ: numbers, negations, katakana, and capitalized words after the first.
ANCHOR = re.compile(
    r"\d+(?:[.,]\d+)*|(?<=第)[一二三四五六七八九十]+|\b(?:not|never|without)\b|않|없|ない|[ァ-ー]{2,}"
    r"|(?<=[^\w])[A-ZÀ-Þ][^\W\u3000-\ud7a3]*[+#]*|^[A-Z][A-Z\d+#]+"
)
VERB_LAST = re.compile("[ぁ-ゖ가-힣]")
TOKEN = re.compile(r"[ァ-ー]+|[一-鿿]+|[ぁ-ゖ]+|[^\W_ぁ-ー一-鿿]+[+#]*")

Embed = Callable[..., list[str]]


def bare(title: str) -> str:
    """Without a label such as "Execute task:"."""
    return PREFIX.sub("", unicodedata.normalize("NFKC", title)) or title


class Titles:
    """The titles that a run knows."""

    def __init__(self, embed: Embed, objective: str = "") -> None:
        self._implied = ARTICLES | set(TOKEN.findall(objective.casefold()))  # words that go without saying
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
        anchors = [terms(" ".join(ANCHOR.findall(title))) for title in (one, other)]
        if not (set(anchors[0]) <= set(terms(other)) and set(anchors[1]) <= set(terms(one))):
            return False
        first, second = (TOKEN.findall(title.casefold()) or [title] for title in (one, other))
        if len(set(first) - set(second) - self._implied) > REWORDED:
            return False
        if sorted(first) == sorted(second):  # from Oslo to Rome, and from Rome to Oslo
            return anchors[0] == anchors[1]
        if VERB_LAST.search(one):  # read backwards, the verb comes first here too
            if first[0][:2] != second[0][:2]:  # no capital marks a name, but the subject opens the title
                return False
            first, second = first[::-1], second[::-1]
        changes = [
            c for c in SequenceMatcher(None, first, second, autojunk=False).get_opcodes() if c[0] != "equal"
        ]
        if len(changes) != 1:
            return True
        # One frame with one slot filled differently: the same work only if the slot is the verb's.
        kind, start, end, other_start, other_end = changes[0]
        slots = " ".join(first[start:end]), " ".join(second[other_start:other_end])
        if kind != "replace":
            return start == 0 or set(" ".join(slots).split()) <= self._implied
        is_verb = start <= bool(VERB_LAST.search(one))
        return slots[0][:5] == slots[1][:5] or (is_verb and cosine(*self._embed(*slots)) >= VERBS_NEAR)


def _key(title: str) -> tuple[str, ...]:
    words = terms(bare(title))
    return tuple(word for at, word in enumerate(words) if word not in ARTICLES or at == len(words) - 1)
