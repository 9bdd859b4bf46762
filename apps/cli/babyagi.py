"""A BabyAGI `.env` file, as input and settings."""

from collections.abc import Callable, Mapping
from typing import Any

from ...state.errors import InputError
from ...state.fields import spelling
from ...state.inputs import TasksInput

INPUT = {"initial_task": "first_task", "openai_temperature": "temperature"}
SETTINGS = {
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


def translate(
    env: Mapping[str, Any], file: str, warn: Callable[[str], None]
) -> tuple[dict[str, Any], dict[str, str]]:
    values = {spelling(name): value for name, value in env.items() if value}
    if len({spelling(name) for name in env}) < len(env):
        raise InputError(f"{file}: a setting is given twice, in two spellings. Remove one.")
    if "initial_task" in values:  # BabyAGI prefers it to the older name
        values.pop("first_task", None)
    if values.get("llm_model"):
        values.pop("openai_api_model", None)
    if values.get("llm_model", "").lower().startswith("llama") and "llama_model_path" in values:
        values["llm_model"] = f"local:{values.pop('llama_model_path')}"
    renamed = {INPUT.get(name, name): value for name, value in values.items()}
    given = {name: value for name, value in renamed.items() if name in TasksInput.model_fields}
    settings = {SETTINGS[name]: value for name, value in values.items() if name in SETTINGS}
    if ignored := [name.upper() for name in renamed if name not in SETTINGS and name not in given]:
        warn(f"{file}: these settings have no meaning here, and are ignored: {', '.join(ignored)}.")
    return given, settings
