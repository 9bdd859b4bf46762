"""The tools of --web."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, ToolException, tool

from ..extras import missing
from ..text import clip, one_line
from ..threads import Cancel

HITS = 8
SERVICE_SECONDS = 20  # for each service that a search asks
SEARCH_SECONDS = 60
READ_SECONDS = 100  # to fetch and parse

Hit = tuple[str, str, str]  # the title, the address and a snippet
# From a query to its hits, and the services that turned it away.
Engine = Callable[[str], tuple[list[Hit], str]]


def web_tools() -> list[BaseTool]:
    from . import pages  # slow to load

    engine = _engine(os.environ.get("SEARX_HOST", "").strip())
    hosts = os.environ.get("CONVENER_ALLOW_HOSTS", "").lower().split(",")
    allowed = {host.strip().removesuffix(".") for host in hosts}

    @tool
    def web_search(query: str) -> ToolMessage:
        """Search the web. Gives each hit's title, address and snippet. Use read_page to read a hit."""
        if not query.strip():
            raise ToolException("The query is empty. Give a few keywords.")
        return _search(engine, query)

    @tool(response_format="content_and_artifact")
    def read_page(url: str) -> tuple[str, dict[str, Any]]:
        """Read a web page or PDF, and list its links. Copy the address from the user, a hit or a link."""
        try:
            return Cancel().run(lambda: pages.read(url.strip(), allowed), READ_SECONDS)
        except TimeoutError:
            raise ToolException(f"The page took over {READ_SECONDS} seconds. Try a shorter source.") from None

    return [web_search, read_page]


def _search(engine: Engine, query: str) -> ToolMessage:
    try:
        hits, refusal = Cancel().run(lambda: engine(query), SEARCH_SECONDS)
    except Exception as error:  # two clients, and whatever a server sends
        hits, refusal = [], str(error) or type(error).__name__
    text = "\n\n".join(_lines(hit) for hit in hits[:HITS])
    if not (cause := clip(one_line(refusal), 200)):
        return ToolMessage(text or "No results. Try other words.", tool_call_id="")
    problem = f"A web search failed{' in part' if hits else ''} ({cause})."
    return ToolMessage(
        f"{text}\n\n{problem}" if hits else f"{problem} That does not show that there is nothing to find.",
        status="success" if hits else "error",
        artifact={
            "warning": f"{problem} The answer may lack sources. Try later, or with another SEARX_HOST."
        },
        tool_call_id="",
    )


def _lines(hit: Hit) -> str:
    title, address, snippet = map(one_line, hit)
    return f"{clip(title, 200)}\n{address}\n{clip(snippet, 500)}".strip()


def _engine(searx_url: str) -> Engine:
    """A SearXNG server, or else ddgs, which needs no key."""
    if searx_url:
        return partial(_searxng, searx_url if "://" in searx_url else f"https://{searx_url}")
    try:
        from ddgs import DDGS
    except ImportError:
        raise missing("web", "Without SEARX_HOST, --web") from None
    return partial(_ddgs, DDGS)


def _searxng(url: str, query: str) -> tuple[list[Hit], str]:
    from langchain_community.utilities.searx_search import SearxSearchWrapper

    # Its public methods drop the engines that refused, and turn no hits into one.
    try:
        found = SearxSearchWrapper(searx_host=url)._searx_api_query({"q": query, "format": "json"})
    except ValueError as refusal:
        return [], " ".join(map(str, refusal.args))
    hits = [
        (hit.get("title") or "", hit["url"], hit.get("content") or "")
        for hit in found["results"]
        if hit.get("url")
    ]
    return hits, ", ".join(sorted(f"{name}: {why}" for name, why in found.get("unresponsive_engines", [])))


def _ddgs(client: Any, query: str) -> tuple[list[Hit], str]:
    try:
        found = client(timeout=SERVICE_SECONDS).text(query, region="us-en", max_results=HITS)
    except Exception as error:
        if str(error) != "No results found.":  # ddgs has no class for it
            raise
        return [], "ddgs gave nothing, as it does when its services refuse a request"
    return [(hit["title"], hit["href"], hit["body"]) for hit in found], ""
