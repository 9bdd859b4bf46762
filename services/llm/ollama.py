"""Ollama cuts the start off a prompt that is too long, and answers as if it had read it all."""

from typing import Any

import openai
from langchain_core.messages import AIMessage


def wrote(message: AIMessage) -> bool:
    return "fp_ollama" in str(message.response_metadata.get("system_fingerprint"))


def loaded_context(client: openai.OpenAI, model: str) -> int | None:
    """The tokens that it has loaded a model with. Only its own API tells, and only after a first reply."""
    url = f"{str(client.base_url).rstrip('/').removesuffix('/v1')}/api/ps"
    try:
        running: Any = client.get(url, cast_to=object, options={"timeout": 10})
        contexts = {entry["name"].lower(): int(entry["context_length"]) for entry in running["models"]}
    except (openai.OpenAIError, LookupError, TypeError, ValueError):
        return None
    return contexts.get(model.lower()) or contexts.get(f"{model.lower()}:latest")
