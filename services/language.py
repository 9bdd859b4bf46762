"""The language of a run, and the few words in a result that code writes."""

import re
from dataclasses import dataclass

from .text import DENSE, terms

SCRIPTS = {
    "Korean": "[\uac00-\ud7a3]",
    "Japanese": "[\u3040-\u30ff]",
    "Chinese": f"[{DENSE}]",
    "Thai": "[\u0e00-\u0e7f]",
}
ALIASES = {
    "en": "English", "ko": "Korean", "한국어": "Korean", "ja": "Japanese", "日本語": "Japanese",
    "zh": "Chinese", "中文": "Chinese", "th": "Thai", "de": "German", "es": "Spanish", "fr": "French",
    "it": "Italian", "nl": "Dutch", "no": "Norwegian", "pt": "Portuguese", "ru": "Russian",
}  # fmt: skip
# Frequent words of other languages in Latin letters, which English text rarely has.
FOREIGN = frozenset(
    terms("der das und ist wir ein eine für el las una que por para del es le les une des est pour nous il che di "
          "uma não het een yang dan untuk")
)  # fmt: skip
ENGLISH = frozenset(terms("the should what how is are and of to for with we our which will"))
CHARACTERS_A_WORD = {"Japanese": 2, "Chinese": 2, "Thai": 5}

PHRASES = {
    "Korean": {
        "Audience": "청중",
        "Answer": "결론",
        "Where the guests agree": "의견이 일치한 점",
        "Where they differ": "의견이 갈린 점",
        "Where each guest stands": "각자의 입장",
        "The vote chose:": "투표 결과:",
        "No vote decided it. This speech shares most words with the others, and may be a minority view:": (
            "투표로 정한 답은 없습니다. 다른 발언과 낱말이 가장 많이 겹치는 발언이며, 소수 의견일 수 있습니다:"
        ),
        "Still open": "남은 과제",
        "The vote": "투표",
        "Sources": "출처",
        "Criteria met": "충족한 기준",
        "Failed": "실패한 작업",
        "What is your view?": "어떻게 생각하십니까?",
        "What do you know that the others have not heard?": "다른 분들이 아직 듣지 못한 사실이 있습니까?",
        "The panel reached no written answer.": "패널의 결론을 글로 정리하지 못했습니다.",
        "Please go on.": "계속해 주십시오.",
        "Thank you all. That closes our discussion.": "모두 감사합니다. 토론을 마치겠습니다.",
    },
    "Japanese": {
        "Audience": "聴衆",
        "Answer": "結論",
        "Where the guests agree": "一致した点",
        "Where they differ": "意見が分かれた点",
        "Where each guest stands": "それぞれの立場",
        "The vote chose:": "投票の結果:",
        "No vote decided it. This speech shares most words with the others, and may be a minority view:": (
            "投票で決まった答えはありません。ほかの発言と語が最も重なる発言で、少数意見の場合もあります:"
        ),
        "Still open": "残る課題",
        "The vote": "投票",
        "Sources": "出典",
        "Criteria met": "満たした基準",
        "Failed": "失敗したタスク",
        "What is your view?": "どうお考えですか。",
        "What do you know that the others have not heard?": "皆さんがまだ知らないことを何かご存じですか。",
        "The panel reached no written answer.": "パネルの結論を文章にまとめられませんでした。",
        "Please go on.": "続けてください。",
        "Thank you all. That closes our discussion.": "皆さん、ありがとうございました。これで議論を終わります。",
    },
}


@dataclass(frozen=True)
class Language:
    name: str | None  # None: not English, and nothing more is known

    @classmethod
    def of(cls, text: str, chosen: str | None = None) -> "Language":
        """Small models keep to a language only when it is named, so name it where that is safe."""
        if chosen:
            return cls(ALIASES.get(chosen.lower().split("-")[0], chosen[0].upper() + chosen[1:]))
        words = terms(text)
        ours, theirs = sum(word in ENGLISH for word in words), sum(word in FOREIGN for word in words)
        unusual = sum(not word.isascii() for word in words)
        if theirs + unusual <= ours:
            return cls("English")
        return cls(next((name for name, script in SCRIPTS.items() if re.search(script, text)), None))

    def __str__(self) -> str:
        return self.name or "the language of the user's own words"

    def length(self, words: int) -> str:
        """A word limit, in the unit that writers of this language count in."""
        each = CHARACTERS_A_WORD.get(self.name or "")
        return f"{words * each} characters" if each else f"{words} words"

    def tokens(self, words: int) -> int:
        """Enough tokens for this many words."""
        return int(words * (1.7 if self.name == "English" else 3.5)) + 12

    def bytes(self, words: float) -> int:
        """The usual size of this many words."""
        return int(words * {"English": 6.2, "Korean": 10.5, "Thai": 15}.get(self.name or "", 7.5))

    def say(self, phrase: str) -> str:
        return PHRASES.get(self.name or "", {}).get(phrase, phrase)
