"""The panel's state and output."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, cast

from langchain_core.messages import AnyMessage
from typing_extensions import TypedDict

from .channels import append, delta, merge
from .inputs import Selection
from .records import Ballot, Persona, Turn, Usage, Vote
from .run import RunState, Setup


class Guest(Persona):
    notes: list[str]
    human: bool


class PanelSetup(Setup):
    topic: str
    question: str
    guests: list[Guest]
    director: Guest
    setting: str
    background: list[str]
    options: list[str]
    selection: Selection
    director_calls: int
    word_limit: int
    stop_probability: float
    min_turns: int
    max_turns: int
    seed: int


class Handover(TypedDict, total=False):
    """The director's turn, while its three nodes put it together."""

    comment: str
    speaker: str
    why: str
    question: str


class Minutes(TypedDict, total=False):
    summary: str
    folded: int  # how many turns the summary stands for
    repeats: int  # guest turns in a row that added nothing
    before: dict[str, Ballot]
    after: dict[str, Ballot]
    brief: str
    open_questions: list[str]


@dataclass(kw_only=True)
class PanelState(RunState):
    setup: Annotated[PanelSetup, delta(merge)] = field(default_factory=lambda: cast(PanelSetup, {}))
    transcript: Annotated[list[Turn], delta(append)] = field(default_factory=list)
    minutes: Annotated[Minutes, delta(merge)] = field(default_factory=Minutes)
    handover: Handover = field(default_factory=Handover)

    @cached_property
    def speeches(self) -> list[Turn]:
        return [turn for turn in self.transcript if turn["kind"] == "guest"]

    @property
    def guest_turns(self) -> int:
        """Since the start, or since the latest follow-up."""
        return len(self.speeches) - self.setup["base"]

    @property
    def names(self) -> list[str]:
        return [guest["name"] for guest in self.setup["guests"]]

    @property
    def asked(self) -> Guest:
        """The guest to whom the director has just put a question."""
        return self.guest(self.transcript[-1]["next_speaker"] or "")

    def speeches_of(self, name: str) -> list[Turn]:
        return [turn for turn in self.speeches if turn["speaker"] == name]

    def guest(self, name: str) -> Guest:
        return self.setup["guests"][self.names.index(name)]


class PanelOutput(TypedDict):
    stop_reason: str | None
    topic: str
    question: str
    seed: int
    director: Persona
    guests: list[Persona]
    transcript: list[Turn]
    brief: str
    open_questions: list[str]
    vote: Vote | None
    warnings: list[str]
    usage: Usage
    messages: list[AnyMessage]
