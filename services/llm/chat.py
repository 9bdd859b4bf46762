"""A chat model: what it is called, what it costs and can do, and how to send it one request."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.constants import TAG_NOSTREAM
from pydantic import SecretStr

from ...state.events import Emit
from ..budget import FREE, Price
from ..providers import PROVIDERS
from ..settings import TIMEOUT, Endpoint, Settings, switch
from . import connect, dialects, ollama
from .caching import Rules, marked_messages
from .dialects import dialect, unwrapped
from .embedded.server import CHAT_CONTEXT, serve
from .faults import CutStream
from .gate import Gate, gate_of
from .received import Received
from .request import Request

ChatModel = Runnable[Any, Any]

USUAL_CONTEXT = 32_000  # tokens, for a model with no profile
RUNAWAY = 200_000  # characters; some servers ignore the token limit
# Raw tokens hold JSON, name labels and failed tries. Nodes put the cleaned text on the stream.
QUIET: RunnableConfig = {"tags": [TAG_NOSTREAM]}


class Chat:
    """The caller's model, one that a string names, or the settings' own. Nothing is sent before the first request."""

    def __init__(self, source: ChatModel | Settings | str, settings: Settings | None = None) -> None:
        self.settings = source if isinstance(source, Settings) else settings
        self._source = source
        self._model = None if isinstance(source, Settings | str) else source
        self._lock = threading.Lock()

    def check(self) -> None:
        """Raise InputError for a name, a package or a key that is missing."""
        if self._endpoint and self._endpoint.name and not self.embedded:
            self.open(lambda event: None)

    @cached_property
    def embedded(self) -> str | None:
        """The repository, folder or file, if the model runs in this process."""
        return self._endpoint.name if self._endpoint and self._endpoint.provider == "local" else None

    @cached_property
    def name(self) -> str:
        if self.embedded:
            return f"local:{self.embedded}"
        if isinstance(self._source, Settings):
            return self._source.model or connect.only_model(self._source)
        if isinstance(self._source, str):
            return self._source
        names = (getattr(self._inner, attribute, None) for attribute in ("model_name", "model", "model_id"))
        return next((name for name in names if isinstance(name, str)), type(self._inner).__name__)

    @cached_property
    def gate(self) -> Gate:
        return gate_of(dialects.url_of(self._inner) or type(self._inner).__name__, self._bare_name)

    @cached_property
    def small(self) -> bool:
        """Whether it gets the simpler work of `small.py`."""
        chosen = switch("CONVENER_SMALL")
        return bool(self.embedded) if chosen is None else chosen

    @cached_property
    def price(self) -> Price | None:
        if self.embedded:
            return FREE
        url = self._endpoint.url if self._endpoint else dialects.url_of(self._inner)
        return Price.find(self._bare_name.removeprefix("models/"), url, self._provider)

    @cached_property
    def profile(self) -> dict[str, Any]:
        return dialects.profile_of(self._inner)

    @cached_property
    def context(self) -> int:
        """The tokens that a prompt and its reply may take."""
        chosen = getattr(self._inner, "num_ctx", None) or (self.settings and self.settings.context)
        usual = (
            CHAT_CONTEXT if self.embedded else ollama.CONTEXT if self._provider == "ollama" else USUAL_CONTEXT
        )
        return chosen or self.profile.get("max_input_tokens") or usual

    @property
    def output_limit(self) -> int | None:
        """The most tokens in a reply, with its thinking. None if the profile does not say."""
        return self.profile.get("max_output_tokens")

    @cached_property
    def thinking(self) -> int:
        return dialects.thinking_of(self._inner)

    @cached_property
    def fixed_thinking(self) -> int:
        return dialects.fixed_thinking(self._inner)

    @cached_property
    def has_fallbacks(self) -> bool:
        return len(list(unwrapped(self._model))) > 1

    @cached_property
    def cache_rules(self) -> Rules | None:
        """None also where a fallback would be sent marks that it does not know."""
        rules = dialects.cache_rules_of(self._inner)
        others = map(dialects.cache_rules_of, unwrapped(self._model))
        return rules if rules and all(other and other.mark == rules.mark for other in others) else None

    @cached_property
    def optional(self) -> set[str]:
        """The parameters that its requests can do without."""
        names = {"temperature", "stream"}
        if dialect(self._inner):
            names.add("response_format")
        if dialect(self._inner) == "openai":
            names |= {"stream_options", "max_tokens", "max_completion_tokens"}
            names |= {"reasoning_effort"} if self._endpoint and self._inner.reasoning_effort else set()
        return names | ({"cache marks"} if self.cache_rules else set())

    @cached_property
    def ollama_context(self) -> int | None:
        return ollama.loaded_context(self._inner, self._bare_name)

    @property
    def key_name(self) -> str:
        known = PROVIDERS.get(self._provider or "")
        return " or ".join(known.key_variables) if known and known.key_variables else "the provider's key"

    def deadline(self, request: Request) -> float | None:
        """Seconds for a whole reply. The embedded model has none, as its calls queue."""
        timeout = self.settings.timeout if self.settings else TIMEOUT
        return None if self.embedded else round(timeout * (3 + request.limit / 500), 1)

    def redact(self, text: str) -> str:
        for model in unwrapped(self._model):
            for value in getattr(model, "__dict__", {}).values():
                if isinstance(value, SecretStr) and len(value.get_secret_value()) > 7:
                    text = text.replace(value.get_secret_value(), "***")
        return self.settings.redact(text) if self.settings else text

    def open(self, emit: Emit) -> ChatModel:
        with self._lock:
            if self._model is None:
                assert self.settings and self._endpoint
                if self.embedded:
                    server = serve(self.embedded, emit, context=self.context)
                    endpoint = Endpoint("openai", self.name, server.url, server.key)
                    self._model = connect.openai_model(endpoint, 3600)  # calls queue for the one slot
                else:
                    self._model = connect.connect(
                        replace(self._endpoint, name=self._bare_name), self.settings
                    )
            return self._model

    def send(
        self,
        model: ChatModel,
        request: Request,
        marks: Sequence[int],
        received: Received,
        on_chunk: Callable[[], None],
    ) -> AIMessage:
        """One attempt. `on_chunk` may raise, which closes the connection."""
        bound = dialects.prepared(
            model, replace(request, grammar=self.embedded and request.grammar), self.context
        )
        messages = self._messages(request, marks)
        config: RunnableConfig = {**QUIET, "run_name": request.name}
        if "stream" in request.without:
            return bound.invoke(messages, config, stream=False)
        stream: Generator[Any, None, None] = bound.stream(messages, config)
        with closing(stream):
            for chunk in stream:
                received.add(chunk)
                on_chunk()
                if len(received.text) > RUNAWAY + 10 * request.limit:
                    return AIMessage(received.text, response_metadata={"finish_reason": "length"})
        # Under fallbacks, only the reply tells who wrote it.
        writer = received.chunks[0].response_metadata.get("model_provider") if self.has_fallbacks else None
        writer = writer or dialect(next(unwrapped(model)))
        message = received.message(running_totals=writer == "openai")
        ended = message.response_metadata.keys() & {"finish_reason", "stop_reason", "done_reason", "status"}
        if writer in dialects.CLASSES.values() and not (ended or message.usage_metadata):
            raise CutStream("the reply broke off")
        return message

    def _messages(self, request: Request, marks: Sequence[int]) -> list[BaseMessage]:
        if self.cache_rules and "cache marks" not in request.without:
            return marked_messages(request, marks, self.cache_rules)
        system, user = request.prompt.texts()
        if self.embedded and "smollm3" in self.embedded.lower():
            system += "\n/no_think"
        return [SystemMessage(system), HumanMessage(user), *request.turns]

    @cached_property
    def _endpoint(self) -> Endpoint | None:
        if isinstance(self._source, str):
            assert self.settings, "a model's name needs settings"
            return self.settings.endpoint(self._source)
        return self._source.endpoint(None) if isinstance(self._source, Settings) else None

    @property
    def _provider(self) -> str | None:
        return self._endpoint.provider if self._endpoint else dialect(self._inner)

    @property
    def _bare_name(self) -> str:
        return (self._endpoint and self._endpoint.name) or self.name

    @property
    def _inner(self) -> Any:
        """None for the embedded model, which is not started just to be asked about."""
        return None if self.embedded else next(unwrapped(self.open(lambda event: None)))


def is_chat_model(runnable: object) -> bool:
    return isinstance(next(unwrapped(runnable)), BaseChatModel)
