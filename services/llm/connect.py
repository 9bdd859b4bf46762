"""From a model's name to its LangChain chat model."""

from importlib.util import find_spec
from typing import Any

import openai
from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from ...state.errors import InputError
from ..extras import missing
from ..providers import PROVIDERS
from ..settings import Endpoint, Settings, is_openai
from ..text import clip, one_line


class ChatCompatible(ChatOpenAI):
    """DeepSeek and Kimi want the reasoning behind a tool call sent back with it, and ChatOpenAI drops it."""

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if generation and chunk.get("choices"):
            generation.message.additional_kwargs |= _reasoning(chunk["choices"][0]["delta"])
        return generation

    def _create_chat_result(self, response: Any, *args: Any, **kwargs: Any) -> ChatResult:
        result = super()._create_chat_result(response, *args, **kwargs)
        message = dict(dict(response)["choices"][0])["message"]
        result.generations[0].message.additional_kwargs |= _reasoning(dict(message))
        return result

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> dict:
        payload = super()._get_request_payload(input_, **kwargs)
        messages = self._convert_input(input_).to_messages()
        for sent, message in zip(payload.get("messages", ()), messages, strict=False):
            sent |= _reasoning(message.additional_kwargs)
        return payload


def _reasoning(fields: dict[str, Any]) -> dict[str, str]:
    text = fields.get("reasoning_content")
    return {"reasoning_content": text} if isinstance(text, str) else {}


def connect(endpoint: Endpoint, settings: Settings) -> BaseChatModel:
    """Nothing is sent. Retries are off, since each try has to be counted."""
    _check(endpoint)
    if endpoint.provider == "openai":
        return openai_model(endpoint, settings.timeout)
    from langchain.chat_models import init_chat_model

    hosted = {"base_url": endpoint.url, "api_key": endpoint.key, "timeout": settings.timeout}
    options: dict[str, Any] = {
        "anthropic": hosted | {"max_retries": 0},
        "google_genai": hosted | {"max_retries": 1, "vertexai": False},  # it counts attempts
        "ollama": {
            "base_url": endpoint.url,
            "client_kwargs": {"timeout": settings.timeout},
            "reasoning": False,
        },
    }.get(endpoint.provider, {})
    try:
        return init_chat_model(endpoint.name or "", model_provider=endpoint.provider, **options)
    except Exception as error:  # each package has its own error for a missing key
        cause = clip(one_line(settings.redact(str(error))), 300).rstrip(".")
        cure = "" if isinstance(error, ImportError) else " Set the variables that its package reads."
        raise InputError(f"Cannot use {endpoint.provider}:{endpoint.name}: {cause}.{cure}") from None


def openai_model(endpoint: Endpoint, timeout: float) -> ChatOpenAI:
    model = ChatCompatible(
        model=endpoint.name or "",
        base_url=endpoint.url,
        api_key=SecretStr(endpoint.key or "none"),
        timeout=timeout,
        max_retries=0,
        use_responses_api=False,
    )
    if "none" in (model.profile or {}).get("reasoning_effort_levels", []):
        model.reasoning_effort = "none"  # Chat Completions takes tools with no other
    elif model.profile or is_openai(endpoint.url):
        model.use_responses_api = None  # LangChain knows which models need Responses, and when
    return model


def only_model(settings: Settings) -> str:
    try:
        with openai.OpenAI(
            base_url=settings.base_url, api_key=settings.api_key or "none", timeout=20
        ) as client:
            names = [model.id for model in client.models.list()]
    except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot ask the server for its models ({settings.redact(str(error))[:200].rstrip('.')}). "
            "Check the base URL and the key, or name a model with --model."
        ) from None
    if len(names) != 1:
        raise InputError(
            f"Choose a model with --model or CONVENER_MODEL. The server has: {', '.join(names) or 'none'}."
        )
    return names[0]


def _check(endpoint: Endpoint) -> None:
    provider, model = PROVIDERS[endpoint.provider], f"{endpoint.provider}:{endpoint.name}"
    if provider.extra and not find_spec(f"langchain_{endpoint.provider}"):
        raise missing(provider.extra, model)
    needs_key = provider.key_variables and (endpoint.provider != "openai" or is_openai(endpoint.url))
    if needs_key and not endpoint.key:
        raise InputError(f"{model} needs a key. Set {' or '.join(provider.key_variables)}.")
