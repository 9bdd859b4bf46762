"""A statement on its way to a status, and what the checker says of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field

from ....services.llm import LIST, Form, Number, Text
from ....services.text import terms
from ....state.records import Quote
from .figures import Figure, stated
from .grounds import Grounds, SourceText
from .statements import Statement
from .sums import Sum, sums_in


def _finding(value: Any) -> str:
    word = str(value).strip().lower()
    return "absent" if word.startswith(("unsupported", "not", "part")) else word


class Verdict(Form):
    """The verdict comes last, so that it follows from what was found."""

    claim: Number = Field(validation_alias=AliasChoices("claim", "number", "id"))
    quotes: Annotated[list[Text], LIST] = Field(default=[], validation_alias=AliasChoices("quotes", "quote"))
    sums: Annotated[list[Text], LIST] = []
    own_figures: Annotated[list[Text], LIST] = []
    why: Text = ""
    verdict: Annotated[
        Literal["supported", "reported", "own", "contradicted", "absent"], BeforeValidator(_finding)
    ] = Field(validation_alias=AliasChoices("verdict", "status"))


class Doubt(NamedTuple):
    status: Literal["unsupported", "unconfirmed"]
    why: str


@dataclass(eq=False)
class Case:
    statement: Statement
    grounds: Grounds
    others: list[SourceText]  # where a figure that cites nothing may come from
    # What code finds
    lacking: list[Figure] = field(default_factory=list)  # figures that nothing accounts for
    shaky: list[Figure] = field(default_factory=list)  # results of a right sum that has such an input
    hits: list[tuple[Figure, SourceText, Figure]] = field(default_factory=list)  # each with its source's
    leads: list[tuple[Figure, SourceText, Figure]] = field(default_factory=list)  # where else one stands
    proof: list[Quote] = field(default_factory=list)
    # What the checker finds
    verdict: Verdict | None = None
    unjudged: str = "No model judged it."  # why there is no verdict
    is_partial: bool = False  # it read only the best passages
    is_of_all: bool = False  # it speaks of all the documents, whichever it cites

    @cached_property
    def figures(self) -> list[Figure]:
        return stated(self.statement.words)

    @cached_property
    def sums(self) -> list[Sum]:
        return [*sums_in(self.statement.words)]

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for two that say the same, of the same sources."""
        statement = self.statement
        words = " ".join(statement.words.split()).replace(" .", ".")
        context = statement.labels or statement.context * (len(terms(words)) < 4)
        return (words, context, *map(str, statement.citations))
