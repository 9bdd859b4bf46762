"""Which model, embedder and Qdrant to use, and where to keep things."""

import ipaddress
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from platformdirs import user_data_path

from ..state.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_MODEL = "gpt-6-luna"
OPENAI_EMBEDDINGS = "text-embedding-3-small"
EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
BETTER_EMBEDDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
EMBEDDED_EMBEDDINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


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

    @classmethod
    def read(cls, overrides: Mapping[str, str | None] | None = None) -> Self:
        """From the environment. An override of "" unsets a variable, and None leaves it."""
        given = {name: value for name, value in (overrides or {}).items() if value is not None}
        env = {name: value.strip() for name, value in (os.environ | given).items() if value.strip()}
        key = env.get("OPENAI_API_KEY")
        if key and not re.fullmatch(r"[ -~]+", key):
            raise InputError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        url = _url(env, "OPENAI_BASE_URL") or _url(env, "OPENAI_API_BASE") or (OPENAI_URL if key else None)
        model = env.get("CONVENER_MODEL") or (OPENAI_MODEL if is_openai(url) else None if url else "local")
        if model and model.split(":")[0] == "local":
            model = f"local:{_embedded_source(model.partition(':')[2] or EMBEDDED_MODEL)}"
        all_hosted = is_openai(url) and not (model or "").startswith("local:")
        embeddings = env.get("CONVENER_EMBEDDINGS") or (OPENAI_EMBEDDINGS if all_hosted else "local")
        for name in (model, embeddings):
            if name and name.split(":")[0] != "local" and (not url or (is_openai(url) and not key)):
                raise InputError(
                    f'"{name}" needs a server. Set OPENAI_API_KEY or OPENAI_BASE_URL, or use "local".'
                )
        return cls(
            model=model,
            embeddings=embeddings,
            base_url=url,
            api_key=key,
            qdrant_url=_url(env, "QDRANT_URL"),
            qdrant_key=env.get("QDRANT_API_KEY"),
            home=home(),
            timeout=_positive(env, "CONVENER_TIMEOUT") or 120,
            context=int(_positive(env, "CONVENER_CONTEXT") or 0) or None,
        )

    @property
    def embedded(self) -> str | None:
        """The repository, folder or file of the chat model, if it runs in this process."""
        return self.model.removeprefix("local:") if self.model and self.model.startswith("local:") else None

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors."""
        passwords = [urlsplit(url).password for url in (self.base_url, self.qdrant_url) if url]
        for secret in (self.api_key, self.qdrant_key, *passwords):
            if secret and len(secret) > 3:
                text = text.replace(secret, "***")
        return text


def home() -> Path:
    return Path(os.environ.get("CONVENER_HOME") or user_data_path("convener")).expanduser()


def switch(name: str) -> bool | None:
    """A variable that is 1, 0 or not set."""
    value = os.environ.get(name, "").strip().lower()
    if value not in ("", "1", "true", "yes", "on", "0", "false", "no", "off"):
        raise InputError(f"{name} should be 1 or 0, not {value!r}.")
    return value in ("1", "true", "yes", "on") if value else None


def is_openai(url: str | None) -> bool:
    return urlsplit(url or "").hostname == "api.openai.com"


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def public_url(url: str) -> str:
    """Without the parts that can hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _url(env: Mapping[str, str], name: str) -> str | None:
    if not (url := env.get(name)):
        return None
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        flag = "" if name == "QDRANT_URL" else " (or --base-url)"
        raise InputError(f"{name}{flag} is not a URL. Write it in the form http://HOST:PORT/PATH.")
    return url.rstrip("/")


def _positive(env: Mapping[str, str], name: str) -> float | None:
    try:
        if name not in env:
            return None
        if 0 < float(env[name]) < math.inf:
            return float(env[name])
    except ValueError:
        pass
    raise InputError(f"{name} should be a number above 0, not {env[name]!r}.")


def _embedded_source(source: str) -> str:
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
