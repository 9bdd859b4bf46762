"""The only place that imports langchain-community, which is slow to load and is being sunset."""

import importlib
import warnings
from typing import TYPE_CHECKING, Any

from ..state.errors import InputError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def _load(module: str, name: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(importlib.import_module(f"langchain_community.{module}"), name)


def loader(name: str) -> Any:
    return _load("document_loaders", name)


def web_search(searx_url: str | None) -> "BaseTool":
    """DuckDuckGo, which needs no key, or a SearXNG server."""
    if searx_url:
        wrapper = _load("utilities", "SearxSearchWrapper")(searx_host=searx_url)
        return _load("tools", "SearxSearchResults")(name="web_search", wrapper=wrapper)
    try:
        return _load("tools", "DuckDuckGoSearchResults")(name="web_search")
    except ImportError:
        raise InputError('--web needs the extra "web". Install convener[web], or set SEARX_HOST.') from None
