"""The tools of --web."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, ToolException, tool

from ..extras import missing
from ..text import clip, one_line
from ..threads import Cancel

HITS = 8
SEARCH_SECONDS = 30
READ_SECONDS = 100  # to fetch and parse

Engine = Callable[[str, int], list[dict[str, Any]]]


def web_tools() -> list[BaseTool]:
    from . import pages  # slow to load

    engine = search_engine(os.environ.get("SEARX_HOST", "").strip())
    hosts = os.environ.get("CONVENER_ALLOW_HOSTS", "").lower().split(",")
    allowed = {host.strip().removesuffix(".") for host in hosts}

    @tool
    def web_search(query: str) -> str:
        """Search the web. Gives each hit's title, address and snippet. Use read_page to read a hit."""
        return search(engine, query)

    @tool(response_format="content_and_artifact")
    def read_page(url: str) -> tuple[str, dict[str, Any]]:
        """Read the main text of a web page or PDF, given its full http or https address."""
        try:
            return Cancel().run(lambda: pages.read(url.strip(), allowed), READ_SECONDS)
        except TimeoutError:
            raise ToolException(f"The page took over {READ_SECONDS} seconds. Try a shorter source.") from None

    return [web_search, read_page]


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
        raise missing("web", "Without SEARX_HOST, --web") from None


def search(engine: Engine, query: str) -> str:
    if not query.strip():
        raise ToolException("The query is empty. Give a few keywords.")
    try:
        hits = Cancel().run(lambda: engine(query, HITS), SEARCH_SECONDS)  # the SearXNG client has no time-out
    except Exception as error:
        if str(error) != "No results found.":  # ddgs has no class for it
            cause = clip(one_line(" ".join(map(str, error.args))), 200) or type(error).__name__
            raise ToolException(f"The search failed ({cause}). Try again, or do without.") from None
        hits = []
    return "\n\n".join(_lines(hit) for hit in hits if "link" in hit) or "No results. Try other words."


def _lines(hit: dict[str, Any]) -> str:
    title, link, snippet = (one_line(hit[key] or "") for key in ("title", "link", "snippet"))
    return f"{clip(title, 200)}\n{link}\n{clip(snippet, 500)}".strip()
