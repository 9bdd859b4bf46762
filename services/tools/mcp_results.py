"""An MCP tool's result as text."""

import json
from typing import Any

from mcp import types


def as_text(result: types.CallToolResult) -> str:
    lines = [_block(block) for block in result.content]
    texts = [block.text for block in result.content if block.type == "text"]
    if result.structuredContent is not None and not _repeats(result.structuredContent, texts):
        lines.append(json.dumps(result.structuredContent, ensure_ascii=False))
    return "\n".join(lines)


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            about = f" ({block.description})" if block.description else ""
            return f"[A link to {block.name}{about}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[{resource.uri}]\n{resource.text}"
        case types.EmbeddedResource(resource=resource):
            return f"[The file {resource.uri} ({resource.mimeType or 'binary'}), which cannot be shown]"
        case _:
            return f"[{block.type.capitalize()} ({block.mimeType}), which cannot be shown]"


def _repeats(structured: dict[str, Any], texts: list[str]) -> bool:
    """Most servers send a value both ways, and wrap one that is no object in "result"."""
    value = structured["result"] if structured.keys() == {"result"} else structured
    return any(said in ([structured], [value], value) for said in (texts, list(map(_parsed, texts))) if said)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
