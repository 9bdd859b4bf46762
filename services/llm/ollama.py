"""Ollama cuts a prompt that is too long, and answers as if it had read it all."""

import re
from typing import Any

from langchain_core.messages import AIMessage

from .fitting import BYTES_A_TOKEN
from .request import Request

CONTEXT = 16_384  # tokens to ask for on its own API; each takes memory


def wrote(message: AIMessage) -> bool:
    metadata = message.response_metadata
    return metadata.get("model_provider") == "ollama" or "fp_ollama" in str(
        metadata.get("system_fingerprint")
    )


def loaded_context(model: Any, name: str) -> int | None:
    """The tokens that it has loaded a model with. Only its own API tells, and only after a first reply."""
    try:
        if client := getattr(model, "root_client", None):
            url = f"{str(client.base_url).rstrip('/').removesuffix('/v1')}/api/ps"
            running = client.get(url, cast_to=object, options={"timeout": 10})
        else:
            running = model._client.ps()
        contexts = {entry["name"].lower(): int(entry["context_length"]) for entry in running["models"]}
    except Exception:  # two clients, which raise from several families
        return None
    return contexts.get(name.lower()) or contexts.get(f"{name.lower()}:latest")


def may_have_cut(request: Request, counted: int, context: int) -> bool:
    """Its count is of what it kept: the whole context, half of it, or the messages that fitted."""
    text = "".join([*request.prompt.texts(), *(turn.text for turn in request.turns)])
    length = len(text.encode("utf-8", "replace"))
    if counted >= context or (length > context * BYTES_A_TOKEN and length > counted * 6):
        return True
    # Digits, signs and other scripts may take a token a byte.
    words = len(re.findall("[A-Za-z ]", text))
    may_be_longer = words / BYTES_A_TOKEN + length - words > context
    return may_be_longer and abs(counted - context / 2) < context / 50
