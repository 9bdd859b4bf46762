"""Flags as values that commands share. Those of input fields are made from the input's model."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, get_args, get_origin

from typer import Argument, Option

from ...state.inputs import RunInput

# Fields that are typed in a form of their own, under these flags.
STAND_INS = {
    "guests": "guest", "options": "option", "documents": "docs", "under_review": "critique", "columns": "column",
}  # fmt: skip
NO_FLAGS = ("messages", "left_out", "corrections", "drop_columns", "retry")


def taking(*flags: Parameter) -> Callable[[Any], Any]:
    """Adds flags to a command, which gets them in its `**flags`. Of two with one name, the first counts."""

    def extend(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        named: dict[str, Parameter] = {}
        for each in (*own, *flags):
            named.setdefault(each.name, each)
        command.__signature__ = Signature([*named.values()])
        return command

    return extend


def flag(name: str, metavar: str | None, text: str, *short: str, kind: Any = str) -> Parameter:
    """A number is taken as text, so that the input model refuses a bad one as it would in a file."""
    names = [_dashed(name), *short] if short else []
    option = Option(None, *names, metavar=metavar, help=text, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)


def switch(name: str, text: str) -> Parameter:
    option = Option(False, _dashed(name), help=text)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=bool)


def subject(model: type[RunInput], name: str) -> Parameter:
    argument = Argument(None, help=model.model_fields[name].description, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=argument, annotation=str | None)


def fields(model: type[RunInput], *names: str) -> list[Parameter]:
    """A flag for each of these fields. By default for all, with the graph's own first."""
    every = [name for name in model.model_fields if name not in (*STAND_INS, *NO_FLAGS)]
    return [_field(model, name) for name in names or sorted(every, key=RunInput.model_fields.__contains__)]


def _field(model: type[RunInput], name: str) -> Parameter:
    field = model.model_fields[name]
    parts = _parts(field.annotation)
    text = re.sub(r"\w+_\w+", lambda other: _dashed(other[0]), field.description or "")
    if list in parts:
        return flag(name, "TEXT", f"{text} Repeatable.", kind=list[str])
    if field.default:
        text += f" Default: {'yes' if field.default is True else field.default}."
    if bool in parts:
        return flag(name, None, text, kind=bool)
    choices = "|".join(str(part) for part in parts if isinstance(part, str | int))
    return flag(name, choices or ("N" if int in parts else "X" if float in parts else "TEXT"), text)


def _parts(annotation: Any) -> list[Any]:
    """The types and the literal values in an annotation, at any depth."""
    inner = (part for argument in get_args(annotation) for part in _parts(argument))
    return [get_origin(annotation) or annotation, *inner]


def _dashed(name: str) -> str:
    return "--" + STAND_INS.get(name, name).replace("_", "-")


FILE = flag("file", "FILE", "Input as YAML, JSON or TOML. Flags override it.", "-f", kind=Path)
DOCS = flag("docs", "PATH", "A file or folder to draw on and cite. Repeatable.", kind=list[Path])
COLUMN = flag(
    "column", "COLUMN",
    '"NAME[ (TYPE)][: DESCRIPTION]". TYPE is text, number, date, boolean, or choices as A|B. Repeatable.',
    kind=list[str],
)  # fmt: skip
WEB = switch("web", "Let the run search the web.")
MCP = flag("mcp", "FILE", "Let the run use the servers in this mcpServers JSON.", kind=Path)
MODEL = flag("model", "NAME", "PROVIDER:NAME, a model on the server, local, or local:REPOSITORY|FOLDER|FILE.")
BASE_URL = flag("base_url", "URL", "An OpenAI-compatible server, such as Ollama's http://localhost:11434/v1.")
MODEL_FOR = flag(
    "model_for", "ROLE=MODEL", "A model for a role, such as writer, or a guest. Repeatable.", kind=list[str]
)
COUNCIL = flag("council", "MODEL", "Seat this model as a guest. Give two or more.", kind=list[str])
OUTPUT = flag(
    "output",
    "FILE",
    "Save the answer: .md, .html, .docx, .xlsx, .csv, .json or a source file.",
    "-o",
    kind=Path,
)
ESTIMATE = switch("estimate", "Call no model, and say what the run would use.")
JSON = switch("json", "Print one JSON document. Progress goes to standard error.")

MODELS = (MODEL, MODEL_FOR, BASE_URL)
NEW_RUN = (DOCS, WEB, MCP, *MODELS, OUTPUT, ESTIMATE, JSON)
