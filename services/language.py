"""The language of a run, and the few words in a result that code writes."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from .text import DENSE

ALIASES = {
    "en": "English", "ko": "Korean", "한국어": "Korean", "ja": "Japanese", "日本語": "Japanese",
    "zh": "Chinese", "中文": "Chinese", "th": "Thai", "de": "German", "es": "Spanish", "fr": "French",
    "it": "Italian", "nl": "Dutch", "no": "Norwegian", "pt": "Portuguese", "ru": "Russian",
}  # fmt: skip
CHARACTERS_A_WORD = {"Japanese": 2, "Chinese": 2, "Thai": 5}

PHRASES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
TRANSLATED = ("Korean", "Japanese")


@dataclass(frozen=True)
class Language:
    """No language is guessed. A model is told the user's choice, or else to follow the user's own words."""

    chosen: str | None
    script: str | None  # "Korean" or "Japanese", where most words are written so

    @classmethod
    def of(cls, text: str, chosen: str | None = None) -> "Language":
        korean, other = len(re.findall("[가-힣]+", text)), len(re.findall("[A-Za-z]+", text))
        japanese = len(re.findall(f"[{DENSE}]", text)) / 2 if re.search("[ぁ-ヿ]", text) else 0
        script = (
            None if max(korean, japanese) < max(other, 1) else "Korean" if korean > japanese else "Japanese"
        )
        return cls(
            chosen and ALIASES.get(chosen.lower().split("-")[0], chosen[0].upper() + chosen[1:]), script
        )

    @property
    def name(self) -> str | None:
        return self.chosen or self.script

    def __str__(self) -> str:
        return self.chosen or "the language of the user's question"

    def length(self, words: int) -> str:
        """A number of words, in the unit that writers of this language count in."""
        each = CHARACTERS_A_WORD.get(self.name or "")
        return f"{words * each:,} characters" if each else f"{words:,} words"

    def bytes(self, words: float) -> int:
        """The usual size of this many words."""
        return int(words * {"Korean": 10.5, "Japanese": 7.5, "Thai": 15}.get(self.name or "", 6.2))

    def say(self, phrase: str, *values: object) -> str:
        """With `values` in the place of its empty braces."""
        if self.name in TRANSLATED and phrase in PHRASES:
            phrase = PHRASES[phrase][TRANSLATED.index(self.name)]
        shown = [f"{value:,}" if isinstance(value, int) else value for value in values]
        return phrase.format(*shown) if shown else phrase
