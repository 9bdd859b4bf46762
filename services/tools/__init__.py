"""The tool loop, the calculator, and the tools that reach outside: the web and MCP servers."""

from .calculator import calculate, evaluate
from .loop import LONGEST_OUTPUT, ROUNDS, answer_with_tools, specifications
from .mcp import connections, tools_of
from .web import web_tools

__all__ = [
    "LONGEST_OUTPUT",
    "ROUNDS",
    "answer_with_tools",
    "calculate",
    "connections",
    "evaluate",
    "specifications",
    "tools_of",
    "web_tools",
]
