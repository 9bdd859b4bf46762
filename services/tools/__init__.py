"""The tool loop, the calculator, and the tools that reach outside: the web and MCP servers."""

from .calculator import calculate, evaluate
from .loop import Tool, ToolFailed, complete_with_tools, outside, specification
from .mcp import connections, tools_of
from .web import web_tools

__all__ = [
    "Tool", "ToolFailed", "calculate", "complete_with_tools", "connections", "evaluate", "outside", "specification",
    "tools_of", "web_tools",
]  # fmt: skip
