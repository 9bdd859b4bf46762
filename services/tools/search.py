"""Web search. The only place that imports langchain-community, which is slow to load and is being sunset."""

import warnings
from collections.abc import Callable
from typing import Any

from langchain_core.tools import ToolException

from ...state.errors import InputError
from ..text import clip, one_line
from ..threads import Cancel

HITS = 8
SECONDS = 30

Engine = Callable[[str, int], list[dict[str, Any]]]


def search_engine(searx_url: str) -> Engine:
    """A SearXNG server, or else ddgs, which needs no key."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from langchain_community.utilities.duckduckgo_search import DuckDuckGoSearchAPIWrapper
        from langchain_community.utilities.searx_search import SearxSearchWrapper

    # LangChain's defaults keep SearXNG to English, and ddgs to the last year and a region that it lacks.
    if searx_url:
        url = searx_url if "://" in searx_url else f"https://{searx_url}"
        return SearxSearchWrapper(searx_host=url, params={"language": None}).results
    try:
        return DuckDuckGoSearchAPIWrapper(region="us-en", time=None).results
    except ImportError:
        raise InputError('--web needs the extra "web". Install convener[web], or set SEARX_HOST.') from None


def search(engine: Engine, query: str) -> str:
    if not query.strip():
        raise ToolException("The query is empty. Give a few keywords.")
    try:
        hits = Cancel().run(lambda: engine(query, HITS), SECONDS)  # the SearXNG client has no time-out
    except Exception as error:
        if str(error) != "No results found.":  # ddgs has no class for it
            cause = clip(one_line(" ".join(map(str, error.args))), 200) or type(error).__name__
            raise ToolException(f"The search failed ({cause}). Try again, or do without.") from None
        hits = []
    return "\n\n".join(_lines(hit) for hit in hits if "link" in hit) or "No results. Try other words."


def _lines(hit: dict[str, Any]) -> str:
    title, link, snippet = (one_line(hit[key] or "") for key in ("title", "link", "snippet"))
    return f"{clip(title, 200)}\n{link}\n{clip(snippet, 500)}".strip()
