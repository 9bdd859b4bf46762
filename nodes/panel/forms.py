"""The panel's structured replies."""

import re
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from ...services.llm import LIST, Form, ModelRetry, Number, Text, as_list, bullets, fields_of
from ...services.text import terms

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]

Status = Literal["agreed", "disputed", "open", "parked"]


class Candidate(Form):
    job: Text = Field(validation_alias=AliasChoices("job", "name", "title"))
    outlook: Text = Field(default="", validation_alias=AliasChoices("outlook", "belief", "description"))

    @classmethod
    def from_value(cls, value: Any) -> Any:
        job, _, outlook = str(value).replace("*", "").partition(":")
        return {"job": job, "outlook": outlook}


class Candidates(Form):
    guests: Annotated[list[Candidate], LIST]

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return bullets(text)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"guests": value}


def _point(value: Any) -> Any:
    fields = fields_of(value)
    return fields.get("text") or fields.get("question") or fields.get("point") or value


class Agenda(Form):
    agreed: bool = False  # and then the one point is a challenge to `speaker`
    points: Annotated[list[Annotated[Text, BeforeValidator(_point)]], LIST]
    speaker: Text = ""

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return bullets(text)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"points": value}


class Verdict(Form):
    number: Number = Field(validation_alias=AliasChoices("number", "point", "id"))
    status: Annotated[Status, BeforeValidator(lambda status: str(status).strip().lower())]


class Review(Form):
    """The director's word after a speech. The last three fields are for a turn that takes one call."""

    points: Annotated[list[Verdict], LIST] = []
    new_point: Text = ""
    press: Number = 0
    research: Text = ""
    comment: Text = ""
    speaker: Text = ""
    why: Text = ""
    question: Text = ""

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return {"comment": text}


class Choice(Form):
    speaker: Text = Field(validation_alias=AliasChoices("speaker", "next_speaker", "name"))
    why: Text = ""

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return text

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"speaker": " ".join(map(str, as_list(value)))}


def _bid(value: Any) -> int:
    text = re.sub(r"(?:/|out of) ?(?:10|ten)\b", "", str(value)[:300]).replace("−", "-")
    found = {float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)}
    found = found or {WORDS.index(word) for word in terms(text) if word in WORDS}
    if len(found) != 1 or not 0 <= (bid := found.pop()) <= 10:
        raise ModelRetry("it was not one number from 0 to 10")
    return round(bid)


class Bid(Form):
    bid: Annotated[int, BeforeValidator(_bid)]

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return {"bid": text}


class VoteReply(Form):
    """Asked for its choice alone, a model picks what sounds best and overlooks what rules it out."""

    against: Any = None
    reason: Text = ""
    option: Text

    @classmethod
    def from_prose(cls, text: str) -> Any:
        return {"reason": text, "option": text.splitlines()[-1]}  # the choice follows the reasons
