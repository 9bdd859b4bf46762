"""Choosing the model on the page, and what the page says of it before any text is sent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from ...runs import Options, Run
from ...services.llm import Chat, diagnose
from ...services.providers import OPENAI_URL, PROVIDERS
from ...services.settings import OPENAI_MODEL, Settings, is_openai, is_url, public_url
from ...state.errors import InputError
from ...state.fields import Fields, Text
from ..views import privacy, wording

NAMES = {
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "google_genai": "Google",
    "ollama": "Ollama",
    "server": "Another server that speaks OpenAI's API",
    "local": "The embedded model",
}
TEST_SECONDS = 20


class Choice(Fields):
    provider: Literal["openai", "anthropic", "google_genai", "ollama", "server", "local"]
    model: Text = ""
    address: Text = ""
    key: Text = ""


def models_of(run: Run, given: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    receivers = privacy.receivers(run, given, settings)
    return {
        "model": wording.model_name(run.model),
        "models": run.models,
        "embedded": bool(settings.embedded) and None in privacy.players(run, given).values(),
        "privacy": privacy.summary(receivers),
        "receivers": [f"To {who}: {'; '.join(what)}." for who, what in receivers.items()],
    }


def choices(options: Options) -> dict[str, Any]:
    """What the form starts from. It learns whether there is a key, and never the key."""
    settings = options.settings()
    now = settings.endpoint(None)
    is_own_server = now.provider == "openai" and not is_openai(now.url)
    examples = {name: each.example for name, each in PROVIDERS.items()} | {"openai": OPENAI_MODEL}
    address = public_url(now.url) if is_own_server and now.url else ""
    return {
        "provider": "server" if is_own_server else now.provider if now.provider in NAMES else "openai",
        "model": "" if now.provider == "local" else now.name,
        "address": address,
        "providers": {
            name: {
                "name": words,
                "example": examples.get(name),
                "has_key": bool(_held(name, address, settings)[1]),
            }
            for name, words in NAMES.items()
        },
    }


def chosen(choice: Choice, started: Options, current: Options) -> Options:
    """The options for later runs, once the model has answered. `started` are those of the command."""
    provider = choice.provider
    if provider == "local":
        return _at_new_server(started, "local", {})
    if provider == "server" and not is_url(choice.address):
        raise InputError("Write it in the form http://HOST:PORT/v1.", "address")
    if not choice.model or choice.model.split(":")[0] == "local":
        raise InputError("Name one of its models.", "model")
    if not choice.key.isascii() or not choice.key.isprintable():
        raise InputError("This holds a character that no key has. Copy it again.", "key")
    known = PROVIDERS["openai" if provider == "server" else provider]
    held = [_held(provider, choice.address, each.settings()) for each in (current, started)]
    url, key = next((each for each in held if each[1]), held[0])
    if choice.key:  # an address in the environment may be a stranger's
        url, key = choice.address if provider == "server" else known.url, choice.key
    if not key and provider not in ("server", "ollama"):
        raise InputError("Give your key.", "key")
    typed = dict.fromkeys((*known.url_variables, *known.key_variables), "")
    typed |= {known.url_variables[0]: url or "", **dict.fromkeys(known.key_variables[:1], key or "")}
    model = choice.model if known is PROVIDERS["openai"] else f"{provider}:{choice.model}"
    options = _at_new_server(started, model, typed)
    _test(options)
    return options


def _held(provider: str, address: str, settings: Settings) -> tuple[str | None, str | None]:
    """A server's address, and the key that the app holds for that very server."""
    if provider in ("openai", "server"):
        url = OPENAI_URL if provider == "openai" else address.rstrip("/")
        is_same = settings.base_url and url == public_url(settings.base_url)
        return (settings.base_url, settings.api_key) if is_same else (url, None)
    endpoint = settings.endpoint("local" if provider == "local" else f"{provider}:any")
    return endpoint.url, endpoint.key


def _at_new_server(started: Options, model: str, typed: dict[str, str]) -> Options:
    """The command's embedder and models for roles belong to its own server, and are left behind with it."""
    before = started.settings()
    # Any other address would take the calls of every model, whatever its provider.
    url, key = _held("openai", "", before)
    openai = {"OPENAI_BASE_URL": (key and url) or "", "OPENAI_API_BASE": "", "OPENAI_API_KEY": key or ""}
    typed = openai | typed
    if typed["OPENAI_BASE_URL"] == before.base_url:
        return replace(started, model=model, typed=typed)
    typed["CONVENER_EMBEDDINGS"] = ""
    return replace(started, model=model, base_url=None, models={}, council=(), typed=typed)


def _test(options: Options) -> None:
    chat = Chat(replace(options.settings(), timeout=TEST_SECONDS))
    try:
        chat.open(lambda event: None).invoke("Ready? Reply with one word.")
    except Exception as error:
        fault = diagnose(error, chat.redact, "it, and paste it again")
        if "refused the key" in fault.cause:
            raise InputError(f"{fault.cause}.", "key") from None
        if "not know the model" in fault.cause:
            raise InputError(f"{fault.cause}.", "model") from None
        raise InputError(f"The test failed. {fault.cause}.") from None
