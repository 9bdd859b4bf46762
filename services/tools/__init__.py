"""The tool loop, the calculator, and the tools that reach outside: the web and MCP servers."""

from .calculator import calculate, evaluate
from .loop import Fetched, Tool, ToolFailed, complete_with_tools, outside
from .mcp import LOCAL_TOOLS, connections, tools_of
from .web import web_tools

__all__ = [
    "LOCAL_TOOLS", "Fetched", "Tool", "ToolFailed", "calculate", "complete_with_tools", "connections",
    "evaluate", "outside", "tools_of", "web_tools",
]  # fmt: skip
