"""An extraction's structured replies."""

from typing import Annotated, Any, Self

from pydantic import AliasChoices, Field

from ...services.llm import LIST, Form, ModelRetry, Numbers, Reply, Text
from ...state.errors import InputError, NoReply
from ...state.inputs import ExtractInput
from ...state.table import Column, Per


class CutOff(NoReply):
    def __init__(self) -> None:
        super().__init__("the reply was cut off at its token limit")


class Pointed(Form):
    column: Text
    lines: Numbers = Field(default=[], validation_alias=AliasChoices("lines", "evidence", "line"))
    value: Any = None


class Cells(Form):
    cells: Annotated[list[Pointed], LIST]

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"cells": value}


class Rows(Form):
    rows: Annotated[list[Cells], LIST]

    @classmethod
    def read(cls, reply: Reply) -> Self:
        """Half of a list would pass for all of it."""
        if reply.cut:
            raise CutOff
        return super().read(reply)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"rows": value}


class OneRow(Rows):
    @classmethod
    def read(cls, reply: Reply) -> Self:
        if reply.cut:
            raise ModelRetry("it was cut off. Be shorter")
        return cls.model_construct(rows=[Cells.read(reply)])


class ProposedColumn(Form):
    name: Text
    type: Text = "text"
    description: Text = ""
    choices: Annotated[list[Text], LIST] = []

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"name": value}


class Proposed(Form):
    per: Text = "document"
    columns: Annotated[list[ProposedColumn], LIST] = []

    def valid(self) -> Self:
        self.wanted()
        return self

    def wanted(self) -> tuple[list[Column], Per]:
        """Raises ModelRetry."""
        # Every table has that one already.
        wanted = [each.model_dump() for each in self.columns if each.name.lower() != "document"]
        try:
            given = ExtractInput.parse({"columns": wanted, "per": self.per})
        except InputError as error:
            raise ModelRetry(str(error).partition(". ")[0]) from None
        if not given.columns:
            raise ModelRetry("it held no column")
        return [column.record for column in given.columns], given.per
