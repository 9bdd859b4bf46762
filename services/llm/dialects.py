"""What each provider's LangChain class needs to be told, for one and the same request."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from langchain_core.runnables import Runnable, RunnableWithFallbacks

from ..settings import is_openai
from .caching import Rules
from .faults import NoTools
from .request import Request

Dialect = Literal["openai", "anthropic", "google_genai", "ollama"]

THINKING_TOKENS = 4_000
CLASSES: dict[str, Dialect] = {  # by name, as most of their packages are optional
    "BaseChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatGoogleGenerativeAI": "google_genai",
    "ChatOllama": "ollama",
}
LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")


def dialect(model: object) -> Dialect | None:
    return next((CLASSES[kind.__name__] for kind in type(model).__mro__ if kind.__name__ in CLASSES), None)


def unwrapped(model: Any) -> Iterator[Any]:
    """The models under `bind`, `with_retry` and `with_fallbacks`, the usual one first."""
    if isinstance(model, RunnableWithFallbacks):
        for each in model.runnables:
            yield from unwrapped(each)
    elif isinstance(model, Runnable) and (inner := vars(model).get("bound")):
        yield from unwrapped(inner)
    else:
        yield model


def profile_of(model: object) -> dict[str, Any]:
    return getattr(model, "profile", None) or {}


def url_of(model: Any) -> str | None:
    if client := getattr(model, "root_client", None):
        return str(client.base_url)
    url = getattr(model, "anthropic_api_url", None) or getattr(model, "base_url", None)
    return url if isinstance(url, str) else None


def fixed_thinking(model: Any) -> int:
    """Anthropic refuses a token limit that is not above the caller's own budget for thinking."""
    return (model.thinking or {}).get("budget_tokens", 0) if dialect(model) == "anthropic" else 0


def thinking_of(model: Any) -> int:
    """The tokens to allow for hidden reasoning, where that is known to take a part of the limit."""
    profile = profile_of(model)
    thinks = bool(profile.get("reasoning_output") or profile.get("reasoning_effort_levels"))
    effort = getattr(model, "reasoning_effort", None)
    match dialect(model):
        case "anthropic" if model.thinking:
            thinks = model.thinking.get("type") != "disabled"
        case "anthropic" if re.match(r"claude-(3|\w+-4)", model.model):  # later ones think unasked
            thinks = bool(effort) and "xhigh" in profile.get("reasoning_effort_levels", ())
        case "google_genai" if model.thinking_budget is not None and model.thinking_budget >= 0:
            return model.thinking_budget
        case "ollama":
            thinks = bool(model.reasoning)
        case "openai" if effort := effort or (model.reasoning or {}).get("effort"):
            thinks = effort != "none"
    return fixed_thinking(model) or THINKING_TOKENS * thinks


def cache_rules_of(model: object) -> Rules | None:
    explicit = (profile_of(model).get("cache") or {}).get("explicit")
    least = explicit.get("min_tokens", 1024) if isinstance(explicit, dict) else 1024
    if dialect(model) == "anthropic":
        return Rules({"cache_control": {"type": "ephemeral"}}, least, 5 * 60)
    if dialect(model) == "openai" and explicit:
        return Rules({"prompt_cache_breakpoint": {"mode": "explicit"}}, least, 30 * 60, older_marks=46)
    return None


def prepared(model: Any, request: Request, context: int) -> Any:
    """A copy with the request's limit, temperature, schema and tools on each model under the wrappers."""
    if isinstance(model, RunnableWithFallbacks):
        first, *rest = (prepared(each, request, context) for each in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": rest})
    if inner := vars(model).get("bound"):
        ours = {*LIMIT_FIELDS, "max_completion_tokens", *(["tools"] if request.tools else [])}
        theirs = {name: value for name, value in model.kwargs.items() if name not in ours}
        return model.model_copy(update={"bound": prepared(inner, request, context), "kwargs": theirs})
    limit = min(request.limit, profile_of(model).get("max_output_tokens") or request.limit)
    fields: dict[str, Any] = dict.fromkeys(LIMIT_FIELDS, limit)
    if "temperature" not in request.without and _takes_temperature(model):
        fields["temperature"] = request.temperature
    options: dict[str, Any] = {}
    if request.schema and dialect(model) and "response_format" not in request.without:
        schema = {"name": request.name, "strict": True, "schema": request.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    if dialect(model) == "ollama":
        fields["num_ctx"] = model.num_ctx or context
    if dialect(model) == "openai":
        fields["max_tokens"] = None
        fields |= {"reasoning_effort": None} if "reasoning_effort" in request.without else {}
        options = _openai_options(model, request, limit, options)
        if fields.get("temperature") is not None:  # this saves a copy, which LangChain would serialize anew
            options["temperature"] = fields.pop("temperature")
    known = fields.keys() & getattr(type(model), "model_fields", {})
    if update := {name: fields[name] for name in known if fields[name] != getattr(model, name)}:
        model = model.model_copy(update=update)
    model = _with_tools(model, request) if request.tools else model
    return model.bind(**options) if options else model


def _takes_temperature(model: Any) -> bool:
    if dialect(model) == "google_genai":  # from 3 on, its class leaves this to the server, as Google advises
        return model.temperature is not None
    refuses = dialect(model) in ("openai", "anthropic") and thinking_of(model)
    return profile_of(model).get("temperature") is not False and not refuses


def _with_tools(model: Any, request: Request) -> Any:
    try:
        if profile_of(model).get("tool_calling") is not False:
            return model.bind_tools(request.tools)
    except (AttributeError, NotImplementedError):
        pass
    raise NoTools(f"This {type(model).__name__} takes no tools. Use another model.")


def _openai_options(model: Any, request: Request, limit: int, schema: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {"max_completion_tokens": limit}
    if cache_rules_of(model) and "cache marks" not in request.without:
        options["prompt_cache_options"] = {"mode": "explicit"}  # else it writes every tail, at a surcharge
    if model._use_responses_api(
        {**model.model_kwargs, **({"tools": request.tools} if request.tools else {})}
    ):
        # This API keeps text unless told not to.
        if model.store is None and not model.use_previous_response_id:
            options |= {"store": False, "include": [*(model.include or []), "reasoning.encrypted_content"]}
        return options | schema | {"max_completion_tokens": max(limit, 16)}  # the least that it takes
    # In the body, a schema goes past the client's own parser, which raises on a reply that is cut off.
    body = {**(model.extra_body or {}), **schema}
    if not (is_openai(url_of(model)) or profile_of(model).get("reasoning_effort_levels")):
        # Ollama ignores the newer name, and OpenAI's reasoning models refuse this one.
        body["max_tokens"] = limit
    if request.grammar:
        body["grammar"] = request.grammar
    if "stream" not in request.without and not model.disable_streaming:
        options["stream_usage"] = "stream_options" not in request.without
    options, body = ({k: v for k, v in each.items() if k not in request.without} for each in (options, body))
    return options | {"extra_body": body}
