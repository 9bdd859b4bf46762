"""What the page sends, and each mistake in it: at its field, and in the page's words."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from ...runs.store import Kind
from ...state.errors import InputError, describe
from ...state.fields import Fields

NUMBERS = {"max_cost", "token_budget", "max_turns", "max_tasks", "parallel", "length"}
# The engine's messages name flags and keys, which the page does not show.
WORDS = {
    r" A limit \(--limit.*": "",
    r'Give "documents"': "Add files or a folder",
    r" \(--[\w-]+\)": "",
    r"--model and --base-url": "the model's name and the server's address",
    r"with --model or CONVENER_MODEL|with --model": "on this page",
    r"Check \w+_API_KEY( or \w+)?|Set \w+_API_KEY( or \w+)?": "Give a key on this page",
    r"(an? )?\bmax_cost\b": "a cost cap",
    r"(an? )?\btoken_budget\b": "a token cap",
    r"(an? )?\bmax_turns\b": "a cap on turns",
    r"(an? )?\bmax_tasks\b": "a cap on tasks",
    r" cap (?=\d)": " cap of ",
    r"Give each as an item of a list.*": "Put each on a line of its own.",
}
PROBLEMS = {
    "missing": "Fill this in.",
    "string_too_short": "Fill this in.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "too_long": "Give at most {max_length:,}.",
    "greater_than": "Give more than {gt:g}.",
    "greater_than_equal": "Give at least {ge:,}.",
    "less_than_equal": "Give at most {le:,}.",
    **dict.fromkeys(["int_parsing", "int_from_float"], "Write a whole number."),
    **dict.fromkeys(["float_parsing", "finite_number"], "Write an amount, such as 0.50."),
}


class Mistakes(InputError):
    """By place, such as "max_cost" or "guests.1.name". The place "" is the form as a whole."""

    def __init__(self, found: Mapping[str, str]) -> None:
        super().__init__(" ".join(found.values()))
        self.found = found


class WithFiles(Fields):
    files: list[str] = Field(default=[])  # the ids of uploads
    left_out: list[dict[str, str]] = Field(default=[])  # those that the page never sent, and why


class Start(WithFiles):
    kind: Kind
    input: dict[str, Any] = Field(default={})
    key: str = ""


class Resume(WithFiles):
    version: str
    say: str | dict[str, Any] | None = None  # a follow-up, a speech, a ballot or the edits of a queue
    caps: dict[str, Any] = Field(default={})
    changes: dict[str, Any] = Field(default={})  # to an extraction


class Folder(Fields):
    paths: list[str] = Field(default=[])
    ignores: dict[str, str] = Field(default={})  # the text of each .gitignore, by its path


class Place(Fields):
    document: str
    page: int | None = None
    line: int | None = None
    last: int | None = None
    quote: str = ""
    start: int | None = Field(default=None, ge=0)  # the character from which to read on


def checked(model: type[Fields], given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The fields that are right, and the mistakes in the others."""
    right = {name: _number(name, value) if name in NUMBERS else value for name, value in given.items()}
    found: dict[str, str] = {}
    while True:  # the rules between fields run only once each field is right
        try:
            return model.model_validate(right).model_dump(exclude_unset=True), found
        except ValidationError as error:
            new = dict(map(_mistake, error.errors()))
        found |= new
        if not (wrong := right.keys() & {place.split(".")[0] for place in new}):
            raise Mistakes(found)
        right = {name: value for name, value in right.items() if name not in wrong}


def mistakes_of(error: Exception) -> Mapping[str, str]:
    if isinstance(error, Mistakes):
        return error.found
    if isinstance(error, InputError):
        return {error.field or "": in_page_words(error.problem)}
    return {"": describe(error)}


def in_page_words(problem: str) -> str:
    for pattern, words in WORDS.items():
        problem = re.sub(pattern, words, problem)
    return problem[:1].upper() + problem[1:] + "." * (not problem.endswith((".", "?")))


def _mistake(error: ErrorDetails) -> tuple[str, str]:
    context = error.get("ctx", {})
    cause = context.get("error", error["msg"])
    place = ".".join(map(str, error["loc"])) or getattr(cause, "field", None) or ""
    if error["type"] in PROBLEMS:
        return place, PROBLEMS[error["type"]].format(**context)
    return place, in_page_words(getattr(cause, "problem", None) or str(cause))


def _number(name: str, typed: Any) -> Any:
    """`$0.50`, `0,50`, `50 000` and `60k`. What can be read in two ways is left to be refused."""
    if not isinstance(typed, str):
        return typed
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", typed.strip().lower())
    if name == "max_cost":
        text = re.sub(r"^(us)?\$\s*|\s*(\$|usd|dollars?)$", "", text)
    if not re.match(r"[1-9]\d{0,2}(,\d{3})+(?!\d)", text):
        text = re.sub(r"^(\d*),(?=\d)", r"\1.", text)
    if short := re.fullmatch(r"(\d+(?:\.\d{1,2})?)\s*([km])", text):
        return float(Decimal(short[1]) * (1_000 if short[2] == "k" else 1_000_000))
    return text
