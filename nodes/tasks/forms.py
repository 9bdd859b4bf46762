"""The task loop's structured replies."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from ...services.llm import LIST, Form, ModelRetry, Number, Numbers, Text, bullets, fields_of, numbers
from ...services.text import clip, one_line, terms
from ..extract.forms import Proposed

NOTHING = re.compile(
    r"\W*+(?:there are )?(?:no(?: new| more| further| additional)* tasks?|none|nothing)\b", re.IGNORECASE
)
LONGEST_TITLE = 2_000

Title = Annotated[Text, AfterValidator(lambda title: clip(one_line(title), LONGEST_TITLE))]


class Proposal(Form):
    id: Number = 0  # the number that the model gave it
    title: Title = Field(
        validation_alias=AliasChoices("title", "task", "task_name", "name", "question", "description")
    )
    depends_on: Numbers = Field(
        default=[], validation_alias=AliasChoices("depends_on", "dependencies", "after", "requires")
    )

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"title": value}


def _real(proposals: list[Proposal]) -> list[Proposal]:
    return [
        p for p in proposals if terms(p.title) and not (NOTHING.match(p.title) and len(terms(p.title)) < 6)
    ]


Proposals = Annotated[list[Proposal], LIST, AfterValidator(_real)]


class WithTasks(Form):
    @classmethod
    def from_prose(cls, text: str) -> Any:
        if not (listed := bullets(text)) and not NOTHING.match(text):
            raise ModelRetry("it held no list of tasks")
        return [title.removeprefix("**").removesuffix("**") for title in listed]

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"tasks": value}


class Plan(WithTasks):
    form: Text = ""
    words: Number = 0
    criteria: Annotated[
        list[Annotated[Title, BeforeValidator(lambda c: fields_of(c).get("text", c))]], LIST
    ] = []
    tasks: Proposals = Field(default=[], validation_alias=AliasChoices("tasks", "plan", "steps"))
    extract: Proposed = Proposed()


class Verdict(Form):
    criterion: Annotated[
        int, BeforeValidator(lambda n: int(n) if re.fullmatch(r"[0-9]{1,9}", str(n)) else 0)
    ] = 0
    evidence: Numbers = []
    met: bool = False


class Judgement(WithTasks):
    criteria: Annotated[list[Verdict], LIST] = []
    tasks: Proposals = Field(default=[], validation_alias=AliasChoices("tasks", "new_tasks"))

    def met(self, asked: Sequence[int]) -> dict[int, list[int]]:
        """The evidence for each criterion that is called met. A verdict with no number goes by its place."""
        places = dict(enumerate(asked))
        return {v.criterion or places.get(at, 0): v.evidence for at, v in enumerate(self.criteria) if v.met}


class Ranking(Form):
    order: Numbers

    @classmethod
    def from_prose(cls, text: str) -> Any:
        # In a ranked list of titles, only the number that opens a line is an id.
        lines = re.findall(
            r"^[^\w\n]*+(?:\d+[.)] +(?=task\b))?(?:task )?#?(\d+)", text, re.IGNORECASE | re.MULTILINE
        )
        return numbers(lines if len(lines) > 1 else text)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"order": value}
