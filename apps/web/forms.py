"""What the page sends, and the field at which a refusal belongs."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from ...runs import Request
from ...runs.request import INPUTS
from ...runs.store import Kind
from ...state.fields import Fields
from .uploads import Uploads

FIELDS = {name for model in INPUTS.values() for name in model.model_fields}
# The refusals that do not start with a field's name.
OPENINGS = {
    "a vote needs": "options",
    "the option": "options",
    "the name": "guests",
    "the criterion": "done_when",
    "the documents": "documents",
    "There is no topic": "topic",
    "There is no objective": "objective",
}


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


def refusal(message: str) -> Mapping[str, str | None]:
    for opening, field in OPENINGS.items():
        if message.startswith(opening):
            return {"field": field, "error": message[0].upper() + message[1:]}
    if (start := re.match(r"(\w+)[:,] (.)", message)) and start[1] in FIELDS:
        return {"field": start[1], "error": start[2].upper() + message[start.end() :]}
    named = (word for word in re.findall(r"\b[a-z]+_[a-z]+\b", message) if word in FIELDS)
    return {"field": next(named, None), "error": message}
