"""The tool loop, and the tools that reach outside: the web and MCP servers."""

from .loop import LONGEST_OUTPUT, ROUNDS, answer_with_tools, specifications

__all__ = ["LONGEST_OUTPUT", "ROUNDS", "answer_with_tools", "specifications"]
