"""What a user may ask of each graph. One model serves the graph, `--file` and the flags.

Input may come from a stranger over HTTP, so it holds data only: no path, URL, key or command.
"""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from . import limits
from .errors import InputError, suggestion
from .fields import (
    NUMBER,
    ONE_OR_MANY,
    WHOLE,
    Fields,
    Name,
    Sentence,
    Text,
    about,
    folded,
    refuse_repeats,
    spelling,
)
from .table import Column, ColumnType, Per

Count = Annotated[int, Field(ge=1, le=10**15), WHOLE]
Dollars = Annotated[float, Field(gt=0), NUMBER]
Turns = Annotated[int, Field(ge=1, le=limits.TURNS), WHOLE]
TaskCount = Annotated[int, Field(ge=1, le=limits.TASKS), WHOLE]
Parallel = Annotated[int, Field(ge=1, le=limits.PARALLEL), WHOLE]
Facts = Annotated[list[Sentence], Field(max_length=limits.ITEMS), ONE_OR_MANY]
Temperature = Annotated[float, Field(ge=0, le=2), NUMBER]
Words = Annotated[int, Field(ge=1, le=limits.WORDS), WHOLE]
Limit = Annotated[
    int, Field(ge=0), WHOLE, BeforeValidator(lambda n: limits.DOCUMENTS if spelling(n) == "all" else n)
]
Purpose = Literal["decide", "critique", "show"]
Selection = Literal["director", "bid", "round-robin"]

TYPE_NAMES = {
    "string": "text", "str": "text", "integer": "number", "int": "number", "float": "number", "bool": "boolean",
    "yes/no": "boolean",
}  # fmt: skip
COLUMN = re.compile(
    r"(?P<name>[^:：]*?)\s*(?:\((?P<type>[^()]*)\)\s*)?(?:[:：](?P<description>.*))?", re.DOTALL
)

PROPOSED_GUESTS = 3
# Each may have a model of its own. A panel's research is a task run.
TASK_ROLES = ("planner", "worker", "writer", "checker")
PANEL_ROLES = ("director", "guests", *TASK_ROLES)


class Document(Fields):
    name: Sentence = Field(description="What citations call it, such as a file's name.")
    text: str = about("Its content.", "")
    page: Count | None = about("The page that the text is on.")
    line: Count = about("The line that the text starts on, where there are no pages.", 1)
    cells: str = about("Of a sheet: its unformatted values as CSV, each row after its line in the text.", "")
    ocr: bool = about("Whether the text was read from a picture.", False)


class Omission(Fields):
    name: Sentence
    why: Sentence


class Person(Fields):
    name: Name = Field(description="How the others address this person.")
    role: Text = about("What they do.", "")
    affiliation: Text = about("Where they do it.", "")
    description: Text = about("Their outlook and manner. Written by the model when missing.", "")
    notes: Facts = about("Private facts, which reach only this guest's own calls.", [])
    human: bool = about("Whether a person takes this seat.", False)

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and len(data) == 1:  # `- Nurse: works nights`, in YAML
            ((key, role),) = data.items()
            if isinstance(role, str) and not get_close_matches(spelling(key), cls.model_fields, cutoff=0.75):
                return {"name": key, "role": role}
        return {"name": data} if isinstance(data, str | int | float) else data


def check_sizes(documents: Iterable[Mapping[str, Any]]) -> None:
    sizes = {False: 0, True: 0}
    for document in documents:
        sizes[limits.is_table(document)] += len(document["text"])
    for is_table, most in ((False, limits.DOCUMENT_TEXT), (True, limits.TABLE_TEXT)):
        if sizes[is_table] > most:
            what = "tables" if is_table else "documents"
            raise InputError(f"the {what} hold over {most:,} characters. Give fewer.", "documents")


class RunInput(Fields):
    language: Name | None = about("The language to write in. By default, that of the topic or objective.")
    temperature: Temperature = about("Of the results.", 0.2)
    form: Text = about(
        'The form of the answer, such as "a CSV file". By default what the question asks for.', ""
    )
    length: Annotated[int, Field(ge=1, le=limits.ANSWER_WORDS), WHOLE] | None = about(
        "Words in the answer. By default what the question asks for, or else what it needs."
    )
    check: bool = about("Whether the answer's claims are checked against their sources.", True)
    token_budget: Count | None = about("The most tokens that the whole run may use.")
    max_cost: Dollars | None = about("The most US dollars that the whole run may cost.")
    documents: Annotated[list[Document], Field(max_length=limits.DOCUMENTS)] = about(
        "Texts to draw on and cite.", []
    )
    left_out: Annotated[list[Omission], Field(max_length=limits.DOCUMENTS)] = about(
        "Files that could not be given as documents, so that the answer can say so.", []
    )
    messages: list[Any] = about("A chat. Its last human message is the topic, objective or follow-up.", [])

    @property
    def given(self) -> dict[str, Any]:
        """The fields that were not left to their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    @property
    def implied_subject(self) -> str:
        """The topic or objective, where the rest of the input makes it plain."""
        return ""

    @property
    def has_changes(self) -> bool:
        """Whether it gives a finished thread work, in a way of its graph's own."""
        return False

    @model_validator(mode="after")
    def _bound_documents(self) -> Self:
        check_sizes(vars(document) for document in self.documents)
        return self


class PanelInput(RunInput):
    # At 0.2 the guests of a small model echo each other's phrases from turn to turn.
    temperature: Temperature = about("Of the speeches.", 0.7)
    topic: Text = about("What the panel discusses.", "")
    purpose: Annotated[Purpose, BeforeValidator(spelling)] | None = about(
        "By default critique with under_review, show with a setting and no options, and else decide."
    )
    under_review: Sentence | None = about("The name of the document to criticise.")
    guests: Annotated[list[Person], Field(max_length=limits.GUESTS), ONE_OR_MANY] = about(
        "Who takes part. Proposed by the model when empty.", []
    )
    propose_guests: bool = about("Whether the model adds three guests even where some are named.", False)
    director: Person | None = about(
        'Who leads. By default "Director", or "Moderator" if a guest has that name.'
    )
    setting: Text = about(
        'The kind of show, such as "a late-night talk show". By default a working panel.', ""
    )
    background: Facts = about("Facts that everyone knows.", [])
    options: Annotated[list[Sentence], Field(max_length=limits.OPTIONS), ONE_OR_MANY] = about(
        "What the guests vote on, before the discussion and after it.", []
    )
    refine_topic: bool = about("Whether the model sharpens the topic into a question.", True)
    selection: Annotated[Selection, BeforeValidator(lambda way: spelling(way).replace("_", "-"))] = about(
        "How the next speaker is picked.", "director"
    )
    director_calls: Annotated[Literal[1, 3], BeforeValidator(lambda n: {"1": 1, "3": 3}.get(str(n), n))] = (
        about("Model calls for each of the director's turns. 1 is faster, and 3 is more reliable.", 3)
    )
    word_limit: Words | None = about("For each speech. By default 150, and 50 in a show or on a small model.")
    research: Annotated[int, Field(ge=0, le=limits.RESEARCH), WHOLE] | None = about(
        "How often the director may order research. By default twice, where there is something to look in."
    )
    stop_probability: Annotated[float, Field(ge=0, le=1), NUMBER] = about(
        "The chance of closing after each guest turn, once min_turns is reached.", 0.2
    )
    min_turns: Annotated[int, Field(ge=0, le=limits.TURNS), WHOLE] | None = about(
        "Guest turns before chance may close the panel. By default two per guest."
    )
    max_turns: Turns | None = about("Guest turns after which it closes. By default five per guest.")
    seed: Annotated[int, Field(gt=-(2**63), lt=2**63), WHOLE] | None = about(
        "Fixes every random draw. By default random, and recorded."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        director = self.chosen_director
        refuse_repeats([director.name, *(guest.name for guest in self.guests)], "name", "guests")
        refuse_repeats(self.options, "option", "options")
        if len(self.options) == 1:
            raise InputError("a vote needs at least two options. Add one", "options")
        if director.human or director.notes:
            raise ValueError("only a guest can be human or hold notes. Move them off the director")
        if self.min_turns and self.max_turns and self.min_turns > self.max_turns:
            raise InputError(
                f"min_turns ({self.min_turns}) is above max_turns ({self.max_turns}). Change one", "min_turns"
            )
        names = dict.fromkeys(document.name for document in self.documents)
        if self.under_review and names and self.under_review not in names:
            hint = suggestion(self.under_review, names)
            raise InputError.at("under_review", f'there is no document "{self.under_review}". {hint}')
        return self

    @property
    def implied_subject(self) -> str:
        document = self.under_review
        return f"What is wrong with {document}, and how can it be mended?" if document else ""

    @property
    def chosen_purpose(self) -> Purpose:
        if self.purpose or self.under_review:
            return self.purpose or "critique"
        return "show" if self.setting and not self.options else "decide"

    @property
    def chosen_director(self) -> Person:
        is_taken = any(folded(guest.name) == "director" for guest in self.guests)
        return self.director or Person(name="Moderator" if is_taken else "Director")

    @property
    def open_seats(self) -> int:
        """How many guests the model is to propose."""
        is_wanted = self.propose_guests or not self.guests
        return min(PROPOSED_GUESTS, limits.GUESTS - len(self.guests)) if is_wanted else 0

    def turn_range(self) -> tuple[int, int]:
        """The fewest and the most guest turns. A given bound wins over the other's default."""
        guests = len(self.guests) + self.open_seats
        most = self.max_turns or max(5 * guests, self.min_turns or 0)
        return min(2 * guests if self.min_turns is None else self.min_turns, most), most


class TasksInput(RunInput):
    objective: Text = about("What the tasks work toward.", "")
    first_task: Text = about("The task to start with. By default the model writes the first tasks.", "")
    done_when: Annotated[list[Sentence], Field(max_length=limits.CRITERIA), ONE_OR_MANY] = about(
        "The criteria for being done. Written by the model when empty.", []
    )
    max_tasks: TaskCount = about("The most tasks to execute.", 12)
    parallel: Parallel = about("Tasks at once. 1 gives the classic loop.", 4)
    prioritize: bool = about("Whether the model ranks the queue.", True)
    context_size: Annotated[int, Field(ge=0, le=limits.CONTEXT), WHOLE] = about(
        "Results recalled for each task.", 5
    )
    memory: Name | None = about("The name of a memory that runs share.")
    review: bool = about("Whether to pause before each wave, for a person to edit the queue.", False)

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats(self.done_when, "criterion", "done_when")
        return self


class ColumnInput(Fields):
    name: Name = Field(description="Its heading.")
    description: Text = about("What to look for.", "")
    type: Annotated[ColumnType, BeforeValidator(lambda name: _type(str(name)))] = about(
        "Of its values.", "text"
    )
    choices: Annotated[list[Name], Field(max_length=limits.CHOICES)] = about(
        "The values that it may have.", []
    )

    @classmethod
    def _expand(cls, data: Any) -> Any:
        """`NAME[ (TYPE)][: DESCRIPTION]`, where the type may be choices with "|" between them."""
        if isinstance(data, Mapping) and len(data) == 1:  # `- Total (number): with tax`, in YAML
            ((key, rest),) = data.items()
            data = data if spelling(key) in cls.model_fields else f"{key}: {rest or ''}"
        if not (isinstance(data, str) and (found := COLUMN.fullmatch(data[: 2 * limits.TEXT].strip()))):
            return data
        given, kind = found.groupdict(), found["type"]
        if kind and "|" in kind:
            return given | {"type": None, "choices": kind.split("|")}
        if kind is None or get_close_matches(_type(kind), get_args(ColumnType), cutoff=0.8):
            return given
        return given | {"name": f"{found['name']} ({kind})", "type": None}  # such as "Rent (EUR)"

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats(self.choices, "choice", "columns")
        if self.choices and self.type != "text":
            raise ValueError(f'"{self.name}" has choices, so its values are text. Leave the type out')
        return self

    @property
    def record(self) -> Column:
        column = Column(name=self.name, type=self.type, description=self.description)
        return {**column, "choices": self.choices} if self.choices else column


def _type(name: str) -> str:
    return TYPE_NAMES.get(folded(name), folded(name))


class Correction(Fields):
    document: Sentence
    column: Name
    value: bool | int | float | Text | None = about("In the column's type. None says that it is not there.")
    item: Count = about("Which of the document's rows, where there is one for each item.", 1)


class ExtractInput(RunInput):
    question: Text = about("What to answer from the table. Without it, the table is the answer.", "")
    columns: Annotated[list[ColumnInput], Field(max_length=limits.COLUMNS), ONE_OR_MANY] = about(
        "What to take from each document. By default proposed from the question.", []
    )
    per: Annotated[Per, BeforeValidator(spelling)] = about(
        "What gets a row: each document, or each item that a document lists.", "document"
    )
    limit: Limit | None = about(
        'Read only this many documents, or "all". 0 gives the columns and the estimate.'
    )
    parallel: Parallel | None = about("The most calls at once. By default 16, and 1 on the embedded model.")
    corrections: Annotated[list[Correction], Field(max_length=limits.DOCUMENTS), ONE_OR_MANY] = about(
        "On a finished thread: values that a person gives. Their cells are never read again.", []
    )
    drop_columns: Annotated[list[Name], Field(max_length=limits.COLUMNS), ONE_OR_MANY] = about(
        "On a finished thread: the columns to remove.", []
    )
    retry: bool = about("On a finished thread: whether to read again what failed.", False)

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats((column.name for column in self.columns), "column", "columns")
        if any(folded(column.name) == "document" for column in self.columns):
            raise InputError('every table has a column "document", for the file. Rename yours', "columns")
        return self

    @property
    def implied_subject(self) -> str:
        return ", ".join(column.name for column in self.columns)

    @property
    def has_changes(self) -> bool:
        return any([self.columns, self.corrections, self.drop_columns, self.retry, self.limit is not None])


class Caps(Fields):
    """An operator's limits. They stand in for missing input, and input cannot raise them."""

    token_budget: Count | None = None
    max_cost: Dollars | None = None
    max_turns: Turns | None = None
    max_tasks: TaskCount | None = None
    parallel: Parallel | None = None
