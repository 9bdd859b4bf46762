"""Words, sentences and likeness, also in languages that are written without spaces."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Kana and Han, at about two characters a word. Thai, Lao, Burmese and Khmer, at about five.
DENSE = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
JOINED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
WORD = re.compile(rf"(?:[{DENSE}][、。！？]?){{1,2}}|[{JOINED}]{{1,5}}|[^\s{DENSE}{JOINED}]+")
TERM = re.compile(rf"[{DENSE}{JOINED}]|[^\W_{DENSE}{JOINED}]+[+#]*")
CLOSERS = "\"'”’»)\\]*」』）"
# Each alternative starts a run and never gives any of it back, which keeps the time linear.
SENTENCE_END = re.compile(
    rf"(?<![.!?…؟।])[.!?…؟।]++[{CLOSERS}]*+(?:\s++|$)|[。！？]++[{CLOSERS}]*+\s*+|\n\s*+"
)
CODE = re.compile(r"^ {0,3}(`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^ {0,3}\1|\Z)|`[^`\n]++`", re.MULTILINE | re.DOTALL)
# Control characters start escape codes, and the direction overrides reorder what is shown.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NOT_AN_END = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|ret|e\.g|i\.e|U\.S)|^\W*\d+)$")


def size(text: str) -> int:
    """Bytes. No tokenizer makes more tokens of a text than this."""
    return len(text.encode("utf-8", "replace"))


def clip(text: str, most: int) -> str:
    """At most `most` bytes, with a mark where the rest is left out."""
    if size(text) <= most:
        return text
    return (
        text.encode("utf-8", "replace")[: most - 3].decode("utf-8", "ignore").rstrip() + "…"
        if most > 3
        else ""
    )


def one_line(text: str) -> str:
    return " ".join(text.split())


def safe(text: str) -> str:
    return UNSAFE.sub("", text)


def count_words(text: str) -> int:
    return len(WORD.findall(text))


def sentences(text: str) -> list[str]:
    """Each with the space that follows it, so that joining them gives the text back."""
    found, start = [], 0
    for end in SENTENCE_END.finditer(text):
        if (
            "\n" in end[0]
            or end[0][0] != "."
            or not NOT_AN_END.search(text[max(start, end.start() - 40) : end.start()])
        ):
            found.append(text[start : end.end()])
            start = end.end()
    return [*found, text[start:]] if text[start:] else found


def whole_sentences(text: str) -> str:
    """Drop the sentence that a token limit cut, unless it is the only one."""
    *whole, last = sentences(text) or [""]
    ending = last.strip()[-40:]
    if re.search(rf"[.!?…؟।。！？][{CLOSERS}]*$", ending) and not re.fullmatch(r"\W*\d+\.", ending):
        return text.strip()
    return "".join(whole).strip() or (text.strip() and f"{text.strip()}…")


def within_words(text: str, limit: int) -> str:
    """As many whole sentences as fit. A first sentence that is too long is cut."""
    end = words = 0
    for sentence in sentences(text):
        words += count_words(sentence)
        if words > limit:
            return text[:end].strip() or text[: [*WORD.finditer(text)][limit - 1].end()].rstrip(",;:、") + "…"
        end += len(sentence)
    return text.strip()


def without_code(text: str) -> str:
    """With spaces in the place of code, fenced or inline, so that every offset still holds."""
    return CODE.sub(lambda code: re.sub(r"[^\n]", " ", code[0]), text)


def terms(text: str) -> list[str]:
    """The words of a text without case or punctuation, or its characters where it has no spaces."""
    return TERM.findall(unicodedata.normalize("NFKC", text).casefold())


def without_loops(text: str) -> str:
    """Small models say one sentence over and over. Keep its first time."""
    seen: set[tuple[str, ...]] = set()
    kept: list[str] = []
    for sentence in sentences(text):
        key = tuple(terms(sentence))
        if not key or key not in seen:
            kept.append(sentence)
        seen.add(key)
    return "".join(kept).strip()


@lru_cache(maxsize=512)
def _phrases(text: str) -> tuple[frozenset[int], frozenset[str]]:
    words = terms(text)
    runs = [tuple(words[at : at + 3]) for at in range(max(1, len(words) - 2))]
    return frozenset(map(hash, runs)), frozenset(word for word in words if any(map(str.isdigit, word)))


def repeats(text: str, earlier: Iterable[str], share: float = 0.8) -> bool:
    """Whether one earlier text holds nearly all of this one's phrases, and all of its numbers."""
    phrases, numbers = _phrases(text)
    return any(
        numbers <= old_numbers and len(phrases & old) >= share * len(phrases)
        for old, old_numbers in map(_phrases, earlier)
    )


def overlap(text: str, other: str, ignoring: str = "") -> float:
    """The share of a text's telling words that the other has too, whatever their endings."""
    own = _stems(text) - _stems(ignoring)
    return len(own & _stems(other)) / len(own) if own else 0.0


def _stems(text: str) -> set[str]:
    telling = (word for word in terms(text) if len(word) > 3 or not (word.isalpha() and word.isascii()))
    return {word[:2] if "가" <= word[0] <= "힣" else word[:5] for word in telling}
