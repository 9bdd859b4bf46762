"""Which model, embedder and Qdrant to use, and where to keep things."""

import ipaddress
import math
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from platformdirs import user_data_path

from ..state.errors import InputError, suggestion
from .environment import merged, public_url
from .providers import OPENAI_URL, PROVIDERS

OPENAI_MODEL = "gpt-6-luna"
OPENAI_EMBEDDINGS = "text-embedding-3-small"
EMBEDDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
EMBEDDED_EMBEDDINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TIMEOUT = 120  # seconds
SECRET = re.compile(r"(API_?KEY|_TOKEN|_SECRET|_SECRET_ACCESS_KEY)$")


@dataclass(frozen=True)
class Endpoint:
    """Where a named model is. A server that speaks OpenAI's API counts as the provider "openai"."""

    provider: str  # "local" for the embedded model
    name: str | None  # None: the server's only model
    url: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Settings:
    model: str | None  # None: ask the server for its only model
    embeddings: str
    base_url: str | None = field(repr=False)  # it may hold a password
    api_key: str | None = field(repr=False)
    qdrant_url: str | None = field(repr=False)
    qdrant_key: str | None = field(repr=False)
    home: Path
    timeout: float
    context: int | None
    # The providers' keys and addresses.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    # Each address that the user did not give, with what to say if it lacks a key for that reason.
    foreign: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def read(
        cls,
        overrides: Mapping[str, str | None] | None = None,
        *,
        file: Mapping[str, str] = {},
        stored: Mapping[str, str] = {},
        trusted: Collection[str] = (),
    ) -> Self:
        """From the environment. An override of "" unsets a variable, and None leaves it.

        `file` has the settings in an input file, and `stored` a saved run's addresses. Of those, the
        `trusted` ones were the user's own choice.
        """
        given = {name: value for name, value in (overrides or {}).items() if value is not None}
        env, foreign = merged(given, file, stored, trusted)
        key = _key(env, "OPENAI_API_KEY")
        url = _url(env, "OPENAI_BASE_URL") or _url(env, "OPENAI_API_BASE") or (OPENAI_URL if key else None)
        model = env.get("CONVENER_MODEL") or (OPENAI_MODEL if is_openai(url) else None if url else "local")
        if model and _is_local(model):
            model = f"local:{_embedded_source(model)}"
        all_hosted = is_openai(url) and not _is_local(model or "") and _provider(model) in (None, "openai")
        embeddings = env.get("CONVENER_EMBEDDINGS") or (OPENAI_EMBEDDINGS if all_hosted else "local")
        addresses = {name for provider in PROVIDERS.values() for name in provider.url_variables}
        settings = cls(
            model=model,
            embeddings=embeddings,
            base_url=url,
            api_key=key,
            qdrant_url=_url(env, "QDRANT_URL"),
            qdrant_key=env.get("QDRANT_API_KEY"),
            home=home(),
            timeout=_positive(env, "CONVENER_TIMEOUT") or TIMEOUT,
            context=int(_positive(env, "CONVENER_CONTEXT") or 0) or None,
            variables={name: env[name] for name in env if name in addresses or SECRET.search(name)},
            foreign=foreign,
        )
        settings.endpoint(None)
        if not _is_local(embeddings):
            settings._on_server(embeddings)
        return settings

    @classmethod
    def for_storage(cls) -> Self:
        """Where no model is called, a fault in the choice of one must not stand in the way."""
        return cls.read({"CONVENER_MODEL": "local", "CONVENER_EMBEDDINGS": "local"})

    @property
    def embedded(self) -> str | None:
        """The repository, folder or file of the chat model, if it runs in this process."""
        return self.model.removeprefix("local:") if self.model and self.model.startswith("local:") else None

    @property
    def trusted(self) -> list[str]:
        """The addresses that a saved run may send the shell's keys to again."""
        urls = (self.base_url, self.qdrant_url)
        return [public_url(url) for url in urls if url and url not in self.foreign]

    def endpoint(self, model: str | None) -> Endpoint:
        """Of a role's model, or with None of the run's own. Only in the latter does a base URL beat a prefix."""
        own_server = bool(self.base_url) and not is_openai(self.base_url)
        provider = _provider(model or (None if own_server else self.model))
        model = model or self.model
        if not model:
            return self._on_server(None)
        if _is_local(model):
            return Endpoint("local", _embedded_source(model))
        prefix, colon, name = model.partition(":")
        if not provider:
            if colon and not own_server and prefix != "ft":  # OpenAI's fine-tuned models start with "ft:"
                cure = suggestion(prefix, (name for name, each in PROVIDERS.items() if each.url))
                raise InputError(
                    f'"{prefix}" in "{model}" is no provider. {cure} For a server, set --base-url.'
                )
            return self._on_server(model)
        if not name:
            raise InputError(f'"{model}" names no model. Write it in the form {provider}:NAME.')
        if provider == "openai":
            return Endpoint(provider, name, self.base_url or OPENAI_URL, self.api_key)
        known = PROVIDERS[provider]
        urls = (_url(self.variables, variable) for variable in known.url_variables)
        keys = (_key(self.variables, variable) for variable in known.key_variables)
        return Endpoint(provider, name, next(filter(None, urls), known.url), next(filter(None, keys), None))

    def destination(self, model: str | None) -> str | None:
        """The host that a model's text goes to, or the provider's name where only its package knows the host."""
        endpoint = self.endpoint(model)
        if endpoint.provider == "local":
            return None
        if not endpoint.url:
            return endpoint.provider
        if is_on_this_machine(endpoint.url):
            return "ollama.com" if is_ollama_cloud(endpoint.name or "") else None
        return urlsplit(endpoint.url).hostname

    def hint(self) -> str | None:
        """For a user who runs the embedded model, and has a key for a better one."""
        for name, provider in PROVIDERS.items():
            found = [variable for variable in provider.key_variables if variable in self.variables]
            if self.embedded and provider.example and found:
                return f"{found[0]} is set. To use it, add --model {name}:{provider.example}."
        return None

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors."""
        urls = [self.base_url, self.qdrant_url, *self.variables.values()]
        passwords = [found[1] for url in urls if (found := re.match(r"\w+://[^/:]*:([^/]*)@", url or ""))]
        keys = [value for name, value in self.variables.items() if SECRET.search(name) and len(value) > 7]
        for secret in (self.api_key, self.qdrant_key, *passwords, *keys):
            if secret and len(secret) > 3:
                text = text.replace(secret, "***")
        return text

    def _on_server(self, name: str | None) -> Endpoint:
        if not self.base_url or (is_openai(self.base_url) and not self.api_key):
            raise InputError(
                f'"{name}" needs a server. Set OPENAI_API_KEY or OPENAI_BASE_URL, or use "local" or PROVIDER:NAME.'
            )
        return Endpoint("openai", name, self.base_url, self.api_key)


def home() -> Path:
    return Path(os.environ.get("CONVENER_HOME") or user_data_path("convener")).expanduser()


def switch(name: str) -> bool | None:
    """A variable that is 1, 0 or not set."""
    value = os.environ.get(name, "").strip().lower()
    if value not in ("", "1", "true", "yes", "on", "0", "false", "no", "off"):
        raise InputError(f"{name} should be 1 or 0, not {value!r}.")
    return value in ("1", "true", "yes", "on") if value else None


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_openai(url: str | None) -> bool:
    return urlsplit(url or "").hostname == "api.openai.com"


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_ollama_cloud(model: str) -> bool:
    """Ollama passes such a model's calls on to its own hosts."""
    return bool(re.search(r":(.*-)?cloud$", model))


def _is_local(model: str) -> bool:
    return model.split(":")[0] == "local"


def _provider(model: str | None) -> str | None:
    prefix, colon, _ = (model or "").partition(":")
    return prefix if colon and prefix in PROVIDERS else None


def _key(env: Mapping[str, str], name: str) -> str | None:
    if (key := env.get(name)) and not re.fullmatch(r"[ -~]+", key):
        raise InputError(f"{name} holds a character that no key has. Copy it again.")
    return key


def _url(env: Mapping[str, str], name: str) -> str | None:
    if not (url := env.get(name)):
        return None
    # Ollama's short form, often the address that it listens on.
    if name == "OLLAMA_HOST" and "://" not in url:
        host = re.sub(r"^(0\.0\.0\.0)?(?=:|$)", "127.0.0.1", url)
        url = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:11434"
    if not is_url(url):
        flag = " (or --base-url)" if name.startswith("OPENAI") else ""
        raise InputError(f"{name}{flag} is not a URL. Write it in the form http://HOST:PORT/PATH.")
    return url.rstrip("/")


def _positive(env: Mapping[str, str], name: str) -> float | None:
    if name not in env:
        return None
    with suppress(ValueError):
        if 0 < (number := float(env[name])) < math.inf:
            return number
    raise InputError(f"{name} should be a number above 0, not {env[name]!r}.")


def _embedded_source(model: str) -> str:
    source = model.partition(":")[2] or EMBEDDED_MODEL
    path = Path(source).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{source} is not a GGUF file. Name one, a model's folder or a repository.")
    if path.exists():
        return str(path.absolute())
    if source.endswith(".gguf") or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise InputError(
            f"There is no model at {source}. Name a GGUF file, a folder, or a repository OWNER/NAME."
        )
    return source
