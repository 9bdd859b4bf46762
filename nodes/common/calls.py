"""What the calls of every graph have in common. Nodes make the calls, and the estimate measures the same ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from ...services.language import Language
from ...services.llm import Call, Part, Templates
from ...services.retrieval import Excerpt
from ...services.tools import LOCAL_TOOLS, Tool
from ...state.run import RunState
from .citations import Record
from .evidence import BEST, Evidence
from .step import Step
from .tools import Toolbox, without_echo

T = TypeVar("T")
State = TypeVar("State", bound=RunState)

PROMPTS = Templates(__package__ or "")
ANSWER_TOKENS = 6_000  # where no length is asked for
CONTINUATIONS = 3
WORTH_SHARING = 4_000  # bytes of documents


class Calls(ABC, Generic[State]):
    """For a capable model. Each graph's `small.py` overrides what a small one cannot do."""

    variants: ClassVar[Mapping[str, str]] = {}  # of the templates
    passage_room = BEST
    has_built_in_tools = True
    judges_claims = True
    reworks_answers = True  # writes a long one in parts, and mends one whose claims fail

    def __init__(self, state: State, step: Step, role: str) -> None:
        self.state, self.step, self.role = state, step, role
        self.language = Language.of(state.subject, state.setup.language)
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

    def decided(self) -> str | None:
        """An answer that the writer need not write."""
        return None

    @abstractmethod
    def stand_in(self) -> str:
        """An answer that code makes where the model writes none. Empty if the run has nothing to make it from."""

    @abstractmethod
    def outcome(self) -> Mapping[str, Sequence[str]]:
        """What code knows of how the run went, as lists under their headings."""

    @property
    def states_facts(self) -> bool:
        """Whether a reader would rely on the answer, and so must be told what was not checked."""
        return True

    @property
    def answer_words(self) -> int | None:
        return self.state.setup.length

    @property
    def tools(self) -> list[Tool]:
        def known() -> list[str]:
            used = (call for entry in self.record.values() for call in entry.tool_calls)
            outside = (call for call in used if call["name"] not in LOCAL_TOOLS and not call["failed"])
            # A subgraph's objective is a model's words.
            given = self.state.setup.conversation if self.step.is_nested else self.given
            return [*given, *(without_echo(call["output"], call["args"]) for call in outside)]

        return Toolbox(self.evidence, known).offered(self.role, built_in=self.has_built_in_tools)

    def sharing(self, call: Call[T]) -> Call[T]:
        """A call that carries the documents and needs no tool, made to share the cached prefix of those that do."""
        model, size = self.step.model(self.role), sum(part.size for part in self.evidence.prefix(self.role))
        if size < WORTH_SHARING or not self.has_built_in_tools or model.is_agent:
            return call
        specs = [] if model.quirk("no tools") else [tool.spec for tool in self.tools]
        return replace(
            call, prompt=call.prompt.then("Call no tool." * bool(specs)), declared_tools=specs, reused=True
        )

    def passages(self, question: str) -> list[Excerpt]:
        return self.evidence.best(question, self.role, self.passage_room)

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

    @cached_property
    def _sources(self) -> dict[str, Any]:
        tables = bool(self.evidence.documents.table_names) and self.has_built_in_tools
        sources = {"cites": self.evidence.exists, "tables": tables}
        return sources | {"sourcing": PROMPTS.render("sourcing", sources)}

    @property
    def variables(self) -> dict[str, Any]:
        """Those that every template gets."""
        chosen = self.language.chosen
        return self._sources | {
            "language": self.language,
            "in_language": f" Write in {chosen}." if chosen and chosen != "English" else "",
            "form": self.state.setup.form,
        }

    @property
    def circumstances(self) -> list[Part]:
        """The date and the earlier chat. They stand outside the templates, so a replaced one has them too."""
        chat = [Part(line, "facts") for line in self.state.setup.conversation]
        return [Part(f"Today is {date.today():%A, %Y-%m-%d}."), Part("The chat so far:" * bool(chat)), *chat]


CallsFor = Callable[[str, Any, Step], Calls[Any]]  # from a role, the state and the step
