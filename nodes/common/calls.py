"""What the calls of both graphs have in common. Nodes make the calls, and the estimate measures the same ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from ...services.language import Language
from ...services.llm import LIST, Call, Form, ModelRetry, Number, Part, Templates, Text, between
from ...services.retrieval import Excerpt
from ...services.tools import Tool
from ...state.records import Claim
from ...state.run import RunState
from .citations import Record
from .evidence import BEST, Evidence
from .step import Step

State = TypeVar("State", bound=RunState)

ANSWER_TOKENS = 6_000  # where no length is asked for
CONTINUATIONS = 3
PART_WORDS = 2_500  # a longer answer is written in parts
COMMON = Templates(__package__ or "")


class Section(Form):
    heading: Text
    covers: Text = ""
    words: Number = 0


class Outline(Form):
    parts: Annotated[list[Section], LIST]


class Calls(ABC, Generic[State]):
    """For a capable model. Each graph's `small.py` overrides what a small one cannot do."""

    variants: ClassVar[Mapping[str, str]] = {}  # of the templates
    passage_room = BEST
    has_built_in_tools = True
    judges_claims = True

    def __init__(self, state: State, step: Step, role: str, subject: str) -> None:
        self.state, self.step, self.role = state, step, role
        self.language = Language.of(subject, state.setup.language)
        self.evidence = Evidence(state, step)

    @cached_property
    @abstractmethod
    def record(self) -> Record:
        """What the answer may cite besides documents and addresses."""

    @property
    @abstractmethod
    def given(self) -> list[str]:
        """The user's own words, whose facts need no source."""

    @abstractmethod
    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        """The answer."""

    @property
    def answer_words(self) -> int | None:
        return self.state.setup.length

    @property
    def tools(self) -> list[Tool]:
        return self.evidence.tools(self.role, built_in=self.has_built_in_tools)

    def passages(self, question: str) -> list[Excerpt]:
        return self.evidence.best(question, self.role, self.passage_room)

    def outline(self, whole: Call) -> Call[Outline] | None:
        """For an answer that is too long for one reply."""
        if (words := self.answer_words or 0) <= PART_WORDS:
            return None

        def check(outline: Outline) -> Outline:
            if not outline.parts:
                raise ModelRetry("it held no part")
            return outline

        count = words // 1_000 + 1
        prompt = whole.prompt.then(COMMON.render("outline", {"count": count, "words": words}))
        schema = Outline.asked_as(parts=between(2, 2 * count))
        return Call("outline", self.role, prompt, 300 * count, Outline, check, schema, reused=False)

    def part(self, whole: Call, outline: Outline, number: int) -> Call:
        weights = [max(part.words, 100) for part in outline.parts]
        words = round((self.answer_words or 0) * weights[number - 1] / sum(weights))
        values = {"parts": outline.parts, "number": number, "length": self.language.length(words)}
        prompt = whole.prompt.then(COMMON.render("part", values))
        return replace(whole, name="part", prompt=prompt, max_tokens=self.room_for(words))

    def mend(self, whole: Call, answer: str, failed: Sequence[Claim]) -> Call | None:
        prompt = whole.prompt.then(COMMON.render("mend", {"answer": answer, "failed": failed}))
        return replace(whole, name="mend", prompt=prompt, max_tokens=max(whole.max_tokens, len(answer) // 2))

    def room_for(self, words: float) -> int:
        """Tokens for this many words in any language, with tables and citations. No good reply is cut."""
        return int(4 * words) + 200

    @property
    def answer_room(self) -> int:
        return max(self.room_for(self.answer_words), 1_500) if self.answer_words else ANSWER_TOKENS

    def say(self, template: str, /, **values: Any) -> str:
        return self.step.services.prompts.render(
            template, self.variables | values, self.variants.get(template)
        )

    @property
    def variables(self) -> dict[str, Any]:
        """Those that every template gets."""
        chosen = self.language.chosen
        return {
            "small": False,
            "language": self.language,
            "in_language": f" Write in {chosen}." if chosen and chosen != "English" else "",
            "cites": self.evidence.exists,
            "form": self.state.setup.form,
        }

    @property
    def circumstances(self) -> list[Part]:
        """The date and the earlier chat. They stand outside the templates, so a replaced one has them too."""
        chat = [Part(line, "facts") for line in self.state.setup.conversation]
        return [Part(f"Today is {date.today():%A, %Y-%m-%d}."), Part("The chat so far:" * bool(chat)), *chat]
