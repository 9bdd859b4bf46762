"""Input as people write it: forgiving about spelling, strict about meaning."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from . import limits
from .errors import InputError, suggestion

T = TypeVar("T")

# What word processors and web pages put in place of "-".
DASHES = "\xad\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u2212\ufe58\ufe63\uff0d"
SEPARATOR = re.compile("[,;，；、]")


def spelling(key: object) -> str:
    """`Max-Turns`, `maxTurns` and `MAX TURNS` are all `max_turns`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key).strip())
    return re.sub(rf"[\s_{DASHES}-]+", "_", words).lower()


def folded(text: str) -> str:
    """The form in which two names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def refuse_repeats(texts: Iterable[str], what: str, field: str) -> None:
    seen: set[str] = set()
    for text in texts:
        if folded(text) in seen:
            raise InputError(f'the {what} "{text}" is given twice. Remove or rename one', field)
        seen.add(folded(text))


def _text(value: Any) -> Any:
    if isinstance(value, Mapping) and len(value) == 1:  # YAML reads `- Budget: 5k` as a mapping
        ((key, rest),) = value.items()
        if isinstance(rest, str | None):
            value = f"{key}: {rest or ''}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str):
        return value
    if re.search("[\x00\ud800-\udfff]", value):
        raise ValueError("holds bytes that are not text. Save or type it as UTF-8")
    return unicodedata.normalize("NFC", value.replace("\r\n", "\n").replace("\xa0", " ")).strip()


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return unicodedata.normalize("NFKC", value).strip() if isinstance(value, str) else value


def _whole(value: Any) -> Any:
    if isinstance(value := _number(value), str):
        if re.fullmatch(r"\d{1,3}(,\d{3})+", value):
            return value.replace(",", "")
        if re.fullmatch(r"\d{1,3}\.000", value):
            raise ValueError(f'"{value}" can be read in two ways. Write it without the dot')
    return value


def _listed(value: Any, info: ValidationInfo) -> Any:
    # One guest in a list may be "King, Jr.", but one option is never enough.
    name = info.field_name
    alone = value[0] if name == "options" and isinstance(value, list) and len(value) == 1 else value
    if name in ("guests", "options") and isinstance(alone, str) and (found := SEPARATOR.search(alone)):
        raise ValueError(
            f'"{alone[:60]}" is one item, since "{found[0]}" does not divide a text. '
            "Give each as an item of a list, or with a flag of its own"
        )
    return [value] if isinstance(value, str | int | float | Mapping) else value


Text = Annotated[str, Field(max_length=limits.TEXT), BeforeValidator(_text)]
Sentence = Annotated[str, Field(min_length=1, max_length=limits.TEXT), BeforeValidator(_text)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=limits.NAME),
    BeforeValidator(_text),
    AfterValidator(lambda name: " ".join(name.split())),
]
WHOLE = BeforeValidator(_whole)
NUMBER = BeforeValidator(_number)
ONE_OR_MANY = BeforeValidator(_listed)


def about(description: str, default: Any = None, **constraints: Any) -> Any:
    """A field that shows its description and its default in the served schema."""
    return Field(default=default, description=description, **constraints)


class Fields(BaseModel, allow_inf_nan=False, defer_build=True):
    """Keys in any spelling. An empty value means the default, and an unknown key is refused."""

    @classmethod
    def respelled(cls, data: Mapping[Any, Any]) -> dict[str, Any]:
        squeezed = {name.replace("_", ""): name for name in cls.model_fields}
        fields: dict[str, Any] = {}
        for key, value in data.items():
            name = squeezed.get(spelling(key).replace("_", ""))
            if name is None:
                raise InputError(f'unknown key "{key}". {suggestion(spelling(key), cls.model_fields)}')
            if name in fields:
                raise InputError(f'the key "{name}" is given twice. Remove one.')
            fields[name] = value
        return {name: value for name, value in fields.items() if not is_blank(value)}

    @classmethod
    def _expand(cls, data: Any) -> Any:
        """Turn a shorthand into a mapping."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        data = cls._expand(data)
        return cls.respelled(data) if isinstance(data, Mapping) else data

    @classmethod
    def parse(cls, data: Any, origin: Callable[[str], str] = lambda key: "") -> Self:
        """Validate, or raise one line. `origin` names the file that a key came from."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            place, line = first["loc"], _explain(first, first["loc"])
            source = origin(str(place[0]) if place else "")
            field = str(place[0]) if place else getattr(first.get("ctx", {}).get("error"), "field", None)
            message = f"{source}: {line}" if source else line
            raise InputError(message, field, _explain(first, place[1:])) from None


def is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _explain(error: ErrorDetails, where: Sequence[int | str]) -> str:
    place = ", ".join(f"item {at + 1}" if isinstance(at, int) else at for at in where)
    problem = error["msg"].removeprefix("Value error, ").split(", unable to")[0]
    if error["type"] == "missing":
        problem = "is missing. Add it"
    elif error["type"] == "model_type":
        problem = "should be a set of keys and values"
    elif error["type"] != "value_error":
        problem = re.sub(r"^(Input|String|List|Value) | after validation", "", problem)
        if isinstance(given := error["input"], str | int | float) and len(str(given)) < 60:
            problem += f", not {given!r}"
    line = f"{place}: {problem}" if place else problem
    return line if line.endswith((".", "?")) else f"{line}."
