"""A file and flags to one checked input. No engine is imported, so a refusal is quick."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...runs import Options, Request
from ...runs.request import INPUTS, SUBJECTS
from ...runs.store import Kind
from ...state.errors import InputError
from ...state.fields import SEPARATOR, folded, spelling
from ...state.inputs import Caps, Person, TasksInput

Warn = Callable[[str], None]

BABYAGI_INPUT = {"initial_task": "first_task", "openai_temperature": "temperature"}
BABYAGI_SETTINGS = {
    "llm_model": "CONVENER_MODEL",
    "openai_api_model": "CONVENER_MODEL",
    "convener_model": "CONVENER_MODEL",
    "convener_embeddings": "CONVENER_EMBEDDINGS",
    "openai_api_key": "OPENAI_API_KEY",
    "openai_api_base": "OPENAI_BASE_URL",
    "openai_base_url": "OPENAI_BASE_URL",
    "qdrant_url": "QDRANT_URL",
    "qdrant_api_key": "QDRANT_API_KEY",
}


def gather(kind: Kind, typed: Mapping[str, Any]) -> tuple[Request, Options]:
    """Flags override the file."""
    request, model, subject, file = Request(kind, {}), INPUTS[kind], SUBJECTS[kind], typed["file"]
    data, models, env = _from_file(file, kind, request.warnings.append) if file else ({}, {}, {})
    flags = _from_flags(typed, kind, request.warnings.append)
    # The document that this names may be one of --docs, which are read later.
    reviewed = data.pop("under_review", None) if typed.get("docs") or typed.get("critique") else None
    given = model.parse(
        data | flags, lambda key: str(file) if file and key not in flags and (key or not flags) else ""
    )
    request.input = given.model_dump(exclude_unset=True, exclude={"messages"})
    request.input[subject] = request.input.get(subject) or _last_human_message(given.messages)
    if reviewed:
        request.input["under_review"] = reviewed
    if not (request.input[subject] or given.implied_subject or reviewed or typed.get("critique")):
        example = f'convener {kind} "{subject.upper()}"'
        other = "--column or --file" if kind == "extract" else "--file"
        raise InputError(f"There is no {subject}. Give one: {example}, or use {other}.")
    if humans := typed.get("human"):
        guests = request.input.get("guests", [])
        is_alone = not (guests or typed.get("council"))  # which nobody comes for
        request.input.setdefault("propose_guests", is_alone)
        request.input["guests"] = _seated(guests, humans)
    return request, options_of(typed, models, env)


def options_of(
    typed: Mapping[str, Any], models: Mapping[str, str] = {}, env: Mapping[str, str] = {}
) -> Options:
    """The model and tool flags, over a file's `models` and settings."""
    flagged: dict[str, tuple[str, str]] = {}
    for text in typed.get("model_for") or []:
        role, sign, model = text.partition("=")
        if not sign:
            raise InputError(f'--model-for "{text}" names no role. Write ROLE=MODEL, such as writer={text}.')
        if folded(role) in flagged:
            raise InputError(f'--model-for names "{role}" twice. Remove one.')
        flagged[folded(role)] = role.strip(), model
    kept = {role: model for role, model in models.items() if folded(role) not in flagged}
    chosen = {name: typed[name] for name in ("model", "base_url", "web", "mcp", "council") if typed.get(name)}
    return Options(**chosen, models=kept | dict(flagged.values()), env=env)


def operator_options(typed: Mapping[str, Any]) -> Options:
    """For an app that starts runs for others. Its caps hold for each of them."""
    caps = Caps.parse({name: typed.get(name) for name in Caps.model_fields})
    return replace(options_of(typed), caps=caps)


def _from_flags(typed: Mapping[str, Any], kind: Kind, warn: Warn) -> dict[str, Any]:
    for text in (*(typed.get("guest") or []), *(typed.get("human") or [])):
        if SEPARATOR.search(name := _person(text)["name"]):
            warn(f'"{name}" is one guest. For several, repeat the flag. A role follows ":".')
    flags = dict(typed) | {
        "guests": [*map(_person, typed.get("guest") or [])],
        "director": typed.get("director") and _person(typed["director"]),
        "options": typed.get("option"),
        "columns": typed.get("column"),
    }
    model = INPUTS[kind]
    return model.respelled({name: value for name, value in flags.items() if name in model.model_fields})


def _from_file(file: Path, kind: Kind, warn: Warn) -> tuple[dict[str, Any], dict[str, str], dict[str, str]]:
    """Its input, its models and its settings."""
    from ...runs import formats

    data, env = formats.read(file, warn), {}
    if kind == "tasks" and formats.is_env_file(file):
        data, env = _from_babyagi(data, file, warn)
    try:
        models = _take_models(data)
        return INPUTS[kind].respelled(data), models, env
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _from_babyagi(env: Mapping[str, Any], file: Path, warn: Warn) -> tuple[dict[str, Any], dict[str, str]]:
    """The input and the settings in a BabyAGI `.env` file."""
    values = {spelling(name): value for name, value in env.items() if value}
    if len({spelling(name) for name in env}) < len(env):
        raise InputError(f"{file}: a setting is given twice, in two spellings. Remove one.")
    if "initial_task" in values:  # BabyAGI prefers it to the older name
        values.pop("first_task", None)
    if values.get("llm_model"):
        values.pop("openai_api_model", None)
    if values.get("llm_model", "").lower().startswith("llama") and "llama_model_path" in values:
        values["llm_model"] = f"local:{values.pop('llama_model_path')}"
    renamed = {BABYAGI_INPUT.get(name, name): value for name, value in values.items()}
    given = {name: value for name, value in renamed.items() if name in TasksInput.model_fields}
    settings = {BABYAGI_SETTINGS[name]: value for name, value in values.items() if name in BABYAGI_SETTINGS}
    if ignored := [name.upper() for name in renamed if name not in BABYAGI_SETTINGS and name not in given]:
        warn(f"{file}: these settings have no meaning here, and are ignored: {', '.join(ignored)}.")
    return given, settings


def _take_models(data: dict[str, Any]) -> dict[str, str]:
    """A model's name is never graph input."""
    key = next((key for key in data if spelling(key) == "models"), "models")
    models = data.pop(key, None) or {}
    if not isinstance(models, dict) or not all(isinstance(model, str) for model in models.values()):
        raise InputError('models: should give a model for each role, such as "writer: NAME".')
    return models


def _person(text: str) -> dict[str, str]:
    """`NAME[: ROLE[, AFFILIATION]]`"""
    name, _, position = text.replace("：", ":", 1).partition(":")
    role, _, affiliation = position.partition(",")
    return {"name": name, "role": role, "affiliation": affiliation}


def _seated(guests: list[dict[str, Any]], humans: Sequence[str]) -> list[dict[str, Any]]:
    seats = {folded(guest["name"]): guest for guest in guests}
    for text in humans:
        new = Person.parse(_person(text)).model_dump(exclude_unset=True)
        seats.setdefault(folded(text) if folded(text) in seats else folded(new["name"]), new)["human"] = True
    return list(seats.values())


def _last_human_message(messages: list[Any]) -> str:
    if not messages:
        return ""
    from langchain_core.messages import convert_to_messages

    try:
        return next((m.text for m in reversed(convert_to_messages(messages)) if m.type == "human"), "")
    except (ValueError, TypeError, NotImplementedError):
        raise InputError('messages: each should have a "role" and a "content".') from None
