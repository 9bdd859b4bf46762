"""The panel's state and output."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, NonNegativeInt
from typing_extensions import TypedDict

from .channels import append, delta, latest, merge, settings
from .errors import nonsense
from .inputs import Purpose, Selection, Turns, Words
from .records import Ballot, Finding, Opening, Persona, Point, Turn, Vote, persona
from .run import RunOutput, RunState, Setup, Update
from .table import Table


class Guest(Persona):
    notes: list[str]
    human: bool


def seat(name: str, description: str = "") -> Guest:
    return Guest(name=name, role="", affiliation="", description=description, notes=[], human=False)


class PanelSetup(Setup):
    topic: str = ""
    question: str = ""
    purpose: Purpose = "decide"
    under_review: str | None = None
    guests: list[Guest] = Field(default=[])
    guests_given: bool = False  # the user chose them, and so wants to hear each one's view
    director: Guest = seat("Director")
    setting: str = ""
    background: list[str] = Field(default=[])
    options: list[str] = Field(default=[])
    selection: Selection = "director"
    director_calls: int = 3
    word_limit: Words = 50
    research: NonNegativeInt = 0
    stop_probability: float = 0.2
    min_turns: NonNegativeInt = 0
    min_turns_given: bool = True
    max_turns: Turns = 1
    seed: int = 0


class Handover(TypedDict, total=False):
    """The director's turn, while its nodes put it together."""

    comment: str
    point: int  # the number of the one to press
    research: str
    speaker: str
    why: str
    question: str
    is_challenge: bool  # to guests who agree. It came whole with the points.


class Aside(TypedDict):
    """What joined the record between two turns, as the models read it."""

    after: int
    text: str
    finding: NotRequired[int]  # the number of the one that it tells


class Minutes(TypedDict, total=False):
    to_open: list[str]  # the guests who are to give an opening
    summary: str
    folded: int  # how many turns the summary stands for
    researched: int  # orders since the latest follow-up
    repeats: int  # guest turns in a row that added nothing
    before: dict[str, Ballot]
    after: dict[str, Ballot]


@dataclass(kw_only=True)
class PanelState(RunState):
    setup: Annotated[PanelSetup, settings()] = field(default_factory=PanelSetup)
    openings: Annotated[list[Opening], delta(append)] = field(default_factory=list)
    transcript: Annotated[list[Turn], delta(append)] = field(default_factory=list)
    asides: Annotated[list[Aside], delta(append)] = field(default_factory=list)
    findings: Annotated[list[Finding], delta(append)] = field(default_factory=list)
    points: Annotated[list[Point], delta(latest)] = field(default_factory=list)
    minutes: Annotated[Minutes, delta(merge)] = field(default_factory=Minutes)
    first_votes: Annotated[dict[str, Ballot], delta(merge)] = field(default_factory=dict)  # with the openings
    handover: Handover = field(default_factory=Handover)
    brief: str = ""

    def __post_init__(self) -> None:
        self.setup = PanelSetup.of(self.setup)

    @property
    def subject(self) -> str:
        return self.setup.topic

    @property
    def full_text(self) -> str:
        return self.brief

    @property
    def result(self) -> dict[str, Any]:
        setup = self.setup
        unsettled = [point["text"] for point in self.points if point["status"] != "agreed"]
        return {
            "topic": setup.topic,
            "question": setup.question,
            "seed": setup.seed,
            "director": persona(setup.director),
            "guests": [persona(guest) for guest in setup.guests],
            "open_questions": unsettled if self.stop_reason else [],
            "vote": self.outcome,
        }

    @cached_property
    def speeches(self) -> list[Turn]:
        return [turn for turn in self.transcript if turn["kind"] == "guest"]

    @property
    def guest_turns(self) -> int:
        """Since the start, or since the latest follow-up."""
        return len(self.speeches) - self.setup.base

    @property
    def next_turn(self) -> int:
        return len(self.transcript) + 1

    @property
    def names(self) -> list[str]:
        return [guest["name"] for guest in self.setup.guests]

    @property
    def without_opening(self) -> list[str]:
        return [name for name in self.names if name not in self.minutes.get("to_open", [])]

    @property
    def director_name(self) -> str:
        return self.setup.director["name"]

    @property
    def asked(self) -> Guest:
        """The guest to whom the director has just put a question."""
        return self.guest(self.transcript[-1]["next_speaker"] or "")

    @property
    def research_left(self) -> int:
        return max(0, self.setup.research - self.minutes.get("researched", 0))

    def tally(self, when: Literal["before", "after"]) -> str:
        """Such as "West 2, East 1". It is empty where there is no vote."""
        counts = ", ".join(f"{option} {count}" for option, count in self._counts(when))
        return counts or "no votes" * bool(self.setup.options)

    @property
    def winner(self) -> str | None:
        counts = self._counts("after")
        leaders = [option for option, count in counts if count == counts[0][1]]
        return leaders[0] if len(leaders) == 1 else None

    @property
    def outcome(self) -> Vote | None:
        before, after = self.minutes.get("before", {}), self.minutes.get("after", {})
        return Vote(before=before, after=after, winner=self.winner) if self.setup.options else None

    def _counts(self, when: Literal["before", "after"]) -> list[tuple[str, int]]:
        ballots: dict[str, Ballot] = self.minutes.get(when, {})
        return Counter(ballot["option"] for ballot in ballots.values() if ballot["option"]).most_common()

    def speeches_of(self, name: str) -> list[Turn]:
        return [turn for turn in self.speeches if turn["speaker"] == name]

    def words_of(self, name: str) -> list[str]:
        """All that a guest has said, from their opening on."""
        opened = [opening["text"] for opening in self.openings if opening["guest"] == name]
        return [*opened, *(turn["text"] for turn in self.speeches_of(name) if turn["text"])]

    def guest(self, name: str) -> Guest:
        if name not in self.names:
            raise nonsense("transcript", f'"{name}" is to speak, who is no guest')
        return self.setup.guests[self.names.index(name)]


class PanelUpdate(Update, total=False):
    openings: list[Opening]
    transcript: list[Turn]
    asides: list[Aside]
    findings: list[Finding]
    points: list[Point]
    minutes: Minutes
    first_votes: dict[str, Ballot]
    handover: Handover


class PanelOutput(RunOutput):
    tables: list[Table]
    topic: str
    question: str
    seed: int
    director: Persona
    guests: list[Persona]
    openings: list[Opening]
    points: list[Point]
    findings: list[Finding]
    transcript: list[Turn]
    brief: str
    open_questions: list[str]
    vote: Vote | None
