"""Variables from flags, the shell and .env files. A file may be a stranger's, so it is trusted with little."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from .providers import PROVIDERS, Provider

Variables = Mapping[str, str]

QDRANT = Provider(url_variables=("QDRANT_URL",), key_variables=("QDRANT_API_KEY",))
SERVERS = [QDRANT, *(provider for provider in PROVIDERS.values() if provider.url_variables)]
OF_SERVERS = {
    "OLLAMA_API_KEY",
    *(name for each in SERVERS for name in each.url_variables + each.key_variables),
}
# Not CONVENER_HOME, CONVENER_ALLOW_HOSTS or SEARX_HOST: they say where text is kept, read or sent.
CHOICES = {f"CONVENER_{name}" for name in ("MODEL", "EMBEDDINGS", "SMALL", "CONTEXT", "TIMEOUT", "DEBUG")}
LOOKS_MEANT = re.compile(r"(CONVENER|SEARX|LANGSMITH|LANGCHAIN|(AZURE_)?OPENAI|HF)_\w+|\w+_API_KEY")

_dotenv: dict[str, str] = {}  # not in os.environ, where it could not be told from the shell's


@contextmanager
def with_dotenv(values: Mapping[str, str | None], warn: Callable[[str], None]) -> Iterator[None]:
    """Takes this package's own settings from the working folder's .env. The shell's go before them."""
    given = _filled(values)
    taken = {name: given[name] for name in given.keys() & (OF_SERVERS | CHOICES) if "${" not in given[name]}
    meant = [name for name in given if name in OF_SERVERS or LOOKS_MEANT.fullmatch(name)]
    if left := [name for name in meant if name not in taken and name not in os.environ]:
        warn(f"These are not taken from .env: {', '.join(left)}. Set them in your shell.")
    for name in taken.keys() & CHOICES:
        os.environ.setdefault(name, taken[name])
    _dotenv.update({name: taken[name] for name in taken.keys() & OF_SERVERS})
    try:
        yield
    finally:
        _dotenv.clear()


def merged(
    flags: Variables, file: Variables, stored: Variables, trusted: Collection[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The variables in force, and the addresses among them that the user did not give.

    Such a server gets a key only from a file that names it. `stored` has a saved run's addresses.
    """
    shell = _filled(os.environ)
    sources = [_filled(file), shell, _dotenv]
    env, foreign = _dotenv | shell | sources[0], {}
    for server in SERVERS:
        chosen = flags if _address(server, flags) else _naming(server, sources, stored)
        url = _address(server, chosen)
        is_users = url in ("", server.url, _address(server, flags), _address(server, shell), *trusted)
        holders = (
            source
            for source in sources
            if _address(server, source) == url
            or (is_users and (source is shell or not _address(server, source)))
        )
        holder = next((source for source in holders if source.keys() & server.key_variables), {})
        if not is_users:
            foreign[url] = "" if holder else _withheld(server, shell)
            _hide_from_client(server, chosen)
        env |= {name: chosen.get(name, "") for name in server.url_variables}
        env |= {name: holder.get(name, "") for name in server.key_variables}
    return _filled({**env, **flags}), foreign


def public_url(url: str) -> str:
    """Without the parts that can hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _naming(server: Provider, sources: list[dict[str, str]], stored: Variables) -> Variables:
    """The source of a server's address. A stored one lacks any password, so one that has it is preferred."""
    naming = [source for source in sources if _address(server, source)]
    if server.url_variables[0] not in stored:
        return next(iter(naming), {})
    same = (
        each for each in naming if public_url(_address(server, each)).rstrip("/") == _address(server, stored)
    )
    return next(same, stored)


def _withheld(server: Provider, shell: Variables) -> str:
    key, address = next((name for name in server.key_variables if name in shell), ""), server.url_variables[0]
    return key and f"Your {key} goes only to a server that you name. To send it, set {address} in your shell."


def _hide_from_client(server: Provider, file: Variables) -> None:
    """Clients have no argument that turns these off."""
    for name in server.client_variables:
        os.environ.pop(name, None)
        if name in file:
            os.environ[name] = file[name]


def _address(server: Provider, source: Variables) -> str:
    return next(filter(None, map(source.get, server.url_variables)), "").rstrip("/")


def _filled(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value and value.strip()}
