"""Structured replies. One pydantic model gives both the schema that asks for a reply and its parser."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from .replies import ModelRetry, Reply, Schema, as_list, fields_of, numbers, storable


def _text(value: Any) -> Any:
    return storable(str(value)).strip() if isinstance(value, str | int | float) else value


def _items(value: Any) -> list[Any]:
    """Also of a list that was sent as JSON inside a string."""
    inner = Reply(value).json() if isinstance(value, str) and value.lstrip().startswith("[") else None
    return as_list(inner if isinstance(inner, list) else value)


Text = Annotated[str, BeforeValidator(_text)]
Number = Annotated[int, BeforeValidator(lambda value: next(iter(numbers(str(value).replace(",", ""))), 0))]
Numbers = Annotated[list[int], BeforeValidator(numbers)]
LIST = BeforeValidator(_items)


class Form(BaseModel, defer_build=True):
    """Keys are read in any spelling, also from inside a wrapper such as {"plan": ...}. Null is the default."""

    @classmethod
    def from_prose(cls, text: str) -> Any:
        """The fields of a reply that holds no JSON."""
        raise ModelRetry("it held no JSON object")

    @classmethod
    def from_value(cls, value: Any) -> Any:
        """The fields that a bare list or string stands for."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return cls.from_value(data)
        fields = {key: value for key, value in fields_of(data).items() if value is not None}
        if len(fields) == 1 and not fields.keys() & cls.model_fields.keys():
            (inner,) = fields.values()
            return cls._unwrap(inner) if isinstance(inner, dict | list) else fields  # pyright: ignore[reportCallIssue]
        return fields

    @classmethod
    def read(cls, reply: Reply) -> Self:
        data = reply.json()
        if data is None:
            data = cls.from_prose(reply.text.rpartition("\n")[0] or reply.text if reply.cut else reply.text)
        elif reply.cut and data:
            last = [*data.values()][-1] if isinstance(data, dict) else data
            if isinstance(last, list):
                del last[-1:]  # it may be half an item
        try:
            form = cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the reply"
            raise ModelRetry(f'"{place}" was wrong: {first["msg"].removeprefix("Value error, ")}') from None
        if not form.model_fields_set:
            raise ModelRetry(f"it had none of these keys: {', '.join(cls.model_fields)}")
        return form

    @classmethod
    def asked_as(cls, **fields: Schema | None) -> Schema:
        """The schema, with more said about some fields, and without those that are None."""
        own = _strict_schema(cls)["properties"]
        wanted = {name: more for name in own if (more := fields.get(name, {})) is not None}
        return record(**{name: own[name] | more for name, more in wanted.items()})


def record(**fields: Schema) -> Schema:
    """An object in the form that OpenAI's strict mode takes."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def between(least: int, most: int) -> Schema:
    return {"minItems": least, "maxItems": most}


def one_of(choices: Sequence[str]) -> Schema:
    """OpenAI refuses a whole schema over a quotation mark or a line break in one of its choices."""
    return {"type": "string"} | ({} if re.search(r'["\\\n]', "".join(choices)) else {"enum": list(choices)})


@cache
def _strict_schema(form: type[Form]) -> Schema:
    """Every field required, and no references, titles or defaults: what all providers take."""
    whole = form.model_json_schema()

    def plain(schema: Schema) -> Schema:
        if "$ref" in schema:
            return plain(whole["$defs"][schema["$ref"].rpartition("/")[2]])
        if "properties" in schema:
            return record(**{name: plain(inner) for name, inner in schema["properties"].items()})
        kept = {key: schema[key] for key in ("type", "enum") if key in schema}
        return kept | ({"items": plain(schema["items"])} if "items" in schema else {})

    return plain(whole)
