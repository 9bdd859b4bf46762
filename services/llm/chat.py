"""A chat model: what it is called, what it costs, and how to send it one request."""

import json
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_openai.chat_models.base import BaseChatOpenAI, ChatOpenAI
from langgraph.constants import TAG_NOSTREAM
from pydantic import SecretStr

from ...state.errors import InputError
from ...state.events import Emit
from ..budget import FREE, Price
from ..settings import Settings, is_openai, switch
from ..text import size
from . import ollama
from .embedded.server import CHAT_CONTEXT, serve
from .faults import CutStream
from .prompt import Prompt
from .replies import Schema

ChatModel = Runnable[Any, Any]

USUAL_CONTEXT = 32_000  # tokens; more than this costs much and adds little
THINKING_TOKENS = 4_000
TEMPLATE_TOKENS = 80  # the most that a chat template adds to a prompt
RUNAWAY = 200_000  # characters; some servers ignore the token limit
LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
# In llama.cpp's grammar. Left free, a small model often copies out the transcript, from "[1]" on.
ONE_PARAGRAPH = r"root ::= [^\[\n] [^\n]*"
# Raw tokens hold JSON, name labels and failed tries. Nodes put the cleaned text on the stream.
QUIET: RunnableConfig = {"tags": [TAG_NOSTREAM]}


@dataclass(frozen=True)
class Request:
    name: str
    prompt: Prompt
    max_tokens: int
    temperature: float = 0.0
    schema: Schema | None = None
    tools: Sequence[dict[str, Any]] = ()
    turns: Sequence[BaseMessage] = ()  # after the prompt: rounds of tool calls, or a reply to go on with
    reused: bool = True  # whether a later request with this schema and these tools starts with this prompt
    grammar: str | None = None  # llama.cpp's, for the embedded model
    spoken: bool = False  # the reply is one person's words
    second_try: Prompt | None = None  # in place of the same prompt, with what was wrong
    without: frozenset[str] = frozenset()  # parameters that the server has refused

    @property
    def overhead(self) -> int:
        """The most input tokens that come on top of the prompt."""
        extras = [
            self.schema,
            *self.tools,
            *([m.content, getattr(m, "tool_calls", "")] for m in self.turns),
        ]
        written = sum(size(json.dumps(extra)) + 30 for extra in extras if extra)
        return TEMPLATE_TOKENS + written + (600 if self.tools else 0)


@dataclass
class Received:
    """Filled while a reply arrives, so that one that breaks off can still be counted."""

    chunks: list[AIMessage] = field(default_factory=list)
    text: str = ""

    def message(self) -> AIMessage:
        first, *rest = self.chunks
        chunks = [chunk for chunk in rest if isinstance(chunk, AIMessageChunk)]
        return add_ai_message_chunks(first, *chunks) if isinstance(first, AIMessageChunk) else first


class Chat:
    """The caller's model, or the one that the settings name. Nothing is opened before the first request."""

    def __init__(self, source: ChatModel | Settings) -> None:
        self.settings = source if isinstance(source, Settings) else None
        self._model = None if isinstance(source, Settings) else source
        self._lock = threading.Lock()
        self.embedded = self.settings.embedded if self.settings else None

    @cached_property
    def name(self) -> str:
        if self.settings:
            return self.settings.model or _only_model(self.settings)
        model = _innermost(self._model)
        names = (getattr(model, attribute, None) for attribute in ("model_name", "model", "model_id"))
        return next((name for name in names if isinstance(name, str)), type(model).__name__)

    @cached_property
    def small(self) -> bool:
        """Whether it gets the simpler work of `small.py`."""
        chosen = switch("CONVENER_SMALL")
        return bool(self.embedded) if chosen is None else chosen

    @cached_property
    def price(self) -> Price | None:
        return FREE if self.embedded else Price.find(self.name, self._url)

    @cached_property
    def context(self) -> int:
        if self.settings and self.settings.context:
            return self.settings.context
        if self.embedded:
            return CHAT_CONTEXT
        return min(self._profile.get("max_input_tokens") or USUAL_CONTEXT, USUAL_CONTEXT)

    @cached_property
    def ollama_context(self) -> int | None:
        client = getattr(_innermost(self._model), "root_client", None)
        return ollama.loaded_context(client, self.name) if client else None

    @cached_property
    def thinks(self) -> bool:
        """Whether hidden reasoning is known to take a part of the token limit."""
        if self.embedded or not self._profile.get("reasoning_output"):
            return False
        return getattr(_innermost(self.open(lambda event: None)), "reasoning_effort", None) != "none"

    def redact(self, text: str) -> str:
        key = getattr(_innermost(self._model), "openai_api_key", None)
        if isinstance(key, SecretStr) and len(key.get_secret_value()) > 7:
            text = text.replace(key.get_secret_value(), "***")
        return self.settings.redact(text) if self.settings else text

    def open(self, emit: Emit) -> ChatModel:
        with self._lock:
            if self._model is None:
                assert self.settings
                self._model = self._connect(self.settings, emit)
            return self._model

    def send(
        self, model: ChatModel, request: Request, received: Received, on_chunk: Callable[[], None]
    ) -> AIMessage:
        """One attempt. `on_chunk` may raise, which closes the connection."""
        system, user = request.prompt.texts()
        if self.embedded and "smollm3" in self.embedded.lower():
            system += "\n/no_think"
        messages = [SystemMessage(system), HumanMessage(user), *request.turns]
        speaks_openai = isinstance(_innermost(model), BaseChatOpenAI)
        options = self._openai_options(model, request) if speaks_openai else {}
        bound: Any = model if speaks_openai else _tuned(model, request)
        if request.tools:
            bound = bound.bind_tools(request.tools)
        config: RunnableConfig = {**QUIET, "run_name": request.name}
        if "stream" in request.without:
            options.pop("stream_usage", None)
            return bound.invoke(messages, config, **options, stream=False)
        stream: Generator[Any, None, None] = bound.stream(messages, config, **options)
        with closing(stream):
            for chunk in stream:
                received.chunks.append(
                    chunk if isinstance(chunk, AIMessage) else AIMessageChunk(content=str(chunk))
                )
                received.text += received.chunks[-1].text
                on_chunk()
                if len(received.text) > RUNAWAY + 10 * request.max_tokens:
                    return AIMessage(received.text, response_metadata={"finish_reason": "length"})
        message = received.message()
        if speaks_openai and not (message.response_metadata.get("finish_reason") or message.usage_metadata):
            raise CutStream("the reply broke off")
        return message

    @property
    def _url(self) -> str | None:
        if self.settings:
            return self.settings.base_url
        client = getattr(_innermost(self._model), "root_client", None)
        return str(client.base_url) if client else None

    @property
    def _profile(self) -> dict[str, Any]:
        return getattr(_innermost(self.open(lambda event: None)), "profile", None) or {}

    def _connect(self, settings: Settings, emit: Emit) -> ChatModel:
        url, key, timeout = settings.base_url, settings.api_key, settings.timeout
        if self.embedded:
            server = serve(self.embedded, emit, context=self.context)
            url, key, timeout = server.url, server.key, 3600  # calls queue for the one slot
        model = ChatOpenAI(
            model=self.name,
            base_url=url,
            api_key=SecretStr(key or "none"),
            timeout=timeout,
            max_retries=0,
            use_responses_api=False,
        )
        if is_openai(url) and "none" in (model.profile or {}).get("reasoning_effort_levels", []):
            model.reasoning_effort = "none"  # a 50-word speech needs no hidden reasoning
        return model

    def _openai_options(self, model: ChatModel, request: Request) -> dict[str, Any]:
        inner = _innermost(model)
        options: dict[str, Any] = {
            "temperature": request.temperature,
            "max_completion_tokens": request.max_tokens,
        }
        # In the body, a schema goes past the client's own parser, which raises on a reply that is cut off.
        body: dict[str, Any] = {}
        if request.schema:
            schema = {"name": request.name, "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if not is_openai(self._url) or self.embedded:
            body["max_tokens"] = request.max_tokens  # Ollama ignores the newer name
        if self.embedded and (request.grammar or request.spoken):
            body["grammar"] = request.grammar or ONE_PARAGRAPH
        if inner._use_responses_api({"tools": request.tools}):
            body = {}
        options, body = ({k: v for k, v in d.items() if k not in request.without} for d in (options, body))
        streams_usage = "stream_options" not in request.without
        return options | {"extra_body": {**(inner.extra_body or {}), **body}, "stream_usage": streams_usage}


def is_chat_model(runnable: object) -> bool:
    return isinstance(_innermost(runnable), BaseChatModel)


def _innermost(model: Any) -> Any:
    """The model under `bind`, `with_retry` and `with_fallbacks`."""
    while isinstance(model, Runnable) and (inner := vars(model).get("bound") or vars(model).get("runnable")):
        model = inner
    return model


def _tuned(model: Any, request: Request) -> Any:
    """Other providers share no call options, but all have fields for these two."""
    fields = getattr(type(model), "model_fields", {})
    if "bound" in fields:
        return model.model_copy(update={"bound": _tuned(model.bound, request)})
    wanted = {"temperature": request.temperature} | dict.fromkeys(LIMIT_FIELDS, request.max_tokens)
    update = {name: value for name, value in wanted.items() if name in fields and name not in request.without}
    return model.model_copy(update=update) if update else model


def _only_model(settings: Settings) -> str:
    import openai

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
