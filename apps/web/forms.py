"""What the page sends, and the field at which a refusal belongs."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from ...runs import Request
from ...runs.request import INPUTS
from ...runs.store import Kind
from ...state.errors import InputError, describe
from ...state.fields import Fields
from .uploads import Uploads


class Start(Fields):
    kind: Kind
    input: dict[str, Any] = Field(default={})
    files: list[str] = Field(default=[])
    key: str = ""

    def request(self, uploads: Uploads) -> Request:
        documents, warnings = uploads.get(self.files)
        given = self.input | ({"documents": documents} if documents else {})
        return Request(self.kind, INPUTS[self.kind].parse(given).model_dump(exclude_unset=True), warnings)


class Resume(Fields):
    version: str
    say: str | dict[str, Any] | None = None  # a follow-up, a speech, a ballot or the edits of a queue
    caps: dict[str, Any] = Field(default={})
    files: list[str] = Field(default=[])


class Place(Fields):
    document: str
    page: int | None = None
    line: int | None = None
    last: int | None = None
    quote: str = ""


def refusal(error: Exception) -> Mapping[str, str | None]:
    if isinstance(error, InputError) and error.field:
        problem = (
            error.problem
            if error.problem.startswith(error.field)
            else error.problem[0].upper() + error.problem[1:]
        )
        return {"field": error.field, "error": problem}
    return {"field": None, "error": describe(error)}
