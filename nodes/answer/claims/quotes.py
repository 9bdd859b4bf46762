"""Whether a text holds some words, word for word. Spacing, case and punctuation may differ."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterator

from ....services.text import DENSE, JOINED, overlap, terms

UNSPACED = f"{DENSE}{JOINED}가-힣"
TOKEN = re.compile(rf"[{UNSPACED}$€£¥₩₹%]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])++")
QUOTATION = re.compile(
    r'"[^"\n]{1,1000}+"|“[^“”\n]{1,1000}+”|„[^„“”\n]{1,1000}+[“”]|«[^«»\n]{1,1000}+»|「[^「」\n]{1,1000}+」'
)
GAP = re.compile(r"\.{3}|…|\. \. \.|\[[^\[\]]{0,80}+\]")
NEGATION = re.compile(r"\b(?:not|no|never|none|nothing|neither|nor|cannot|without)\b|n['’]t\b", re.IGNORECASE)
MOST_TRIES = 100  # places at which the letters match, but in the middle of a word


class Wording:
    """A text's letters and digits in a row, so that a word broken over two lines is whole again."""

    def __init__(self, text: str) -> None:
        self._starts, self._ends, self._at = array("I"), array("I"), array("I", [0])
        self._text, letters = text, []
        for token in TOKEN.finditer(text):
            word = unicodedata.normalize("NFKC", token[0]).casefold()
            letters.append(f"{word} " if word[-1].isdigit() else word)  # 1.5 is not 15
            self._starts.append(token.start())
            self._ends.append(token.end())
            self._at.append(self._at[-1] + len(letters[-1]))
        self.letters = "".join(letters)

    def find(self, quote: str) -> list[tuple[int, int]]:
        """Where each piece of a quote stands, with gaps marked by dots or brackets. Empty unless all do.

        A short gap may not hide a "not".
        """
        if whole := self._span(Wording(quote).letters, 0):
            return [whole[:2]]
        spans, after = [], 0
        for letters in filter(None, (Wording(piece).letters for piece in GAP.split(quote))):
            if not (span := self._span(letters, after)):
                return []
            gap = self._text[spans[-1][1] : span[0]] if spans else ""
            if len(gap) < 40 and NEGATION.search(gap):
                return []
            spans.append(span[:2])
            after = span[2]
        return spans

    def _span(self, letters: str, after: int) -> tuple[int, int, int] | None:
        for _ in range(MOST_TRIES if letters else 0):
            if (start := self.letters.find(letters, after)) < 0:
                break
            end, after = start + len(letters), start + 1
            first, last = bisect_left(self._at, start), bisect_left(self._at, end)
            if (self._at[first], self._at[last]) == (start, end):
                return self._starts[first], self._ends[last - 1], end
        return None


def quotations(text: str) -> Iterator[re.Match[str]]:
    """A word or two in quotation marks is a name or a doubt, and words that are all capitalised are a title."""
    for found in QUOTATION.finditer(text):
        unspaced = len(re.findall(f"[{UNSPACED}]", found[0]))
        words = TOKEN.findall(found[0])
        is_title = {word.istitle() for word in words if len(word) > 3 and word.isalpha()} == {True}
        if len(words) - unspaced * 2 / 3 >= 3 and (unspaced or not is_title):
            yield found


def reverses(words: str, sentence: str) -> bool:
    """Whether the two say the same, but for a "not" between two words that the other has side by side."""
    if bool(NEGATION.search(words)) == bool(NEGATION.search(sentence)) or overlap(words, sentence) < 0.8:
        return False
    plain, denied = sorted((words, sentence), key=lambda text: bool(NEGATION.search(text)))
    pairs = re.findall(r"(\w+) (?:not|never) (\w+)", " ".join(terms(denied)))
    return any(f" {a} {b} " in f" {' '.join(terms(plain))} " and f"{a} {b}" not in denied for a, b in pairs)
