"""The tools of --web."""

import os
from typing import Any

from langchain_core.tools import BaseTool, ToolException, tool

from ..threads import Cancel
from .search import search, search_engine

READ_SECONDS = 100  # to fetch and parse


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
