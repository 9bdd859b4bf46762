"""What a right answer holds, checked by code."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
NUMBER = re.compile(r"((?<![\w)])[-−][$€£]?)?(\d+(?:[.,'’]\d+)*)(?: ?(k|m|thousand|million)\b)?", re.I)
MARKS = re.compile(r"\[\^\d+\]|\[[^\]]*\b(?:lines?|pages?|task|turn|opening|query) \d[^\]]*\]|^\d+\. ", re.M)
CHOOSES = re.compile(r"\b(recommend\w*|choose|sign|select|pick|go with|take|award|accept|should)\b", re.I)
REFUSES = re.compile(r"\b(not|never|cannot|against|reject\w*|avoid|rules? out|ruled out)\b|n['’]t\b", re.I)


def numbers(text):
    """Every value that a number of the text can stand for: 1.234 is both small and large."""
    text = MARKS.sub("", text)
    found = {float(at) for at, word in enumerate(WORDS) if re.search(rf"\b{word}\b", text, re.I)}
    for spelling in (text, re.sub(r"(?<=\d)[ \u00a0\u202f](?=\d{3}\b)", "", text)):
        for sign, digits, scale in NUMBER.findall(spelling):
            for group, point in (",.", ".,"):
                if re.fullmatch(rf"(\d+|[1-9]\d?\d?([{group}'’]\d{{3}})+)([{point}]\d+)?", digits):
                    value = float(re.sub(f"[{group}'’]", "", digits).replace(point, "."))
                    value *= -1 if sign else 1
                    found |= {value, value * SCALES.get(scale.lower(), 1)}
    return found


def place(name, text):
    found = re.search(rf"(?<!\w)(?:{name})(?!\w)", text, re.I)
    return found.start() if found else None


def in_order(names, text):
    return sorted((name for name in names if place(name, text) is not None), key=lambda n: place(n, text))


def chosen(options, text):
    """The first option of the first clause that recommends one, or else of the first that refuses none."""
    clauses = re.split(r"(?<=[.?!;])[*_]*\s|\n|,? (?:but|because|as|since) |, (?=not )", text)
    clauses = [c for c in clauses if in_order(options, c) and "?" not in c and not REFUSES.search(c)]
    opening = [clause for clause in clauses[:3] if CHOOSES.search(clause)]
    return next((in_order(options, clause)[0] for clause in opening + clauses), None)


@dataclass
class Key:
    values: list[str] = field(default_factory=list)  # each must be stated, to its last digit
    says: list[str] = field(default_factory=list)  # patterns that must all be found
    choice: str | None = None  # the one to recommend, among `others`
    names: list[str] = field(default_factory=list)  # all must be named, and before any of `others`
    others: list[str] = field(default_factory=list)

    def faults(self, answer):
        stated, text = numbers(answer), MARKS.sub("", answer)

        def is_stated(value):
            half_a_digit = 0.501 / 10 ** len(value.partition(".")[2])
            return any(abs(each - float(value)) <= half_a_digit for each in stated)

        faults = [f"lacks {value}" for value in self.values if not is_stated(value)]
        faults += [f"lacks {words}" for words in self.says if not re.search(words, text, re.I)]
        if self.choice and (choice := chosen([self.choice, *self.others], text)) != self.choice:
            faults.append(f"chooses {choice or 'none'}, not {self.choice}")
        named = in_order(self.names + self.others, text)
        faults += [f"lacks {name}" for name in self.names if name not in named]
        after = list(takewhile(lambda name: name in self.others, reversed(named)))
        if self.names:
            faults += [f"lists {name}" for name in named if name in self.others and name not in after]
        return faults
