"""YAML, JSON, TOML and .env files to plain data."""

import io
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from dotenv.parser import parse_stream

from ..services.readers import read_text
from ..state import limits
from ..state.errors import InputError

Warn = Callable[[str], None]

# What parsers report obscurely, and what mends it.
SLIPS = {
    r"\A\s*\Z": "The file is empty.",
    r"^```": "Remove the ``` lines.",
    r"[:=]\xa0|^\xa0": "Replace the no-break spaces with plain ones.",
    r"^\t+(- |\w+: )": "Indent with spaces, not tabs.",
    r"^\s*//": "Remove the comments.",
    r",\s*}": "Remove the comma before the closing brace.",
}


def is_env_file(path: Path) -> bool:
    return path.suffix.lower() == ".env" or path.name.lower().startswith(".env")


def read(path: Path, warn: Warn) -> dict[str, Any]:
    text = read_text(path, limits.FILE_BYTES, warn)
    by_suffix = {".json": _json, ".toml": tomllib.loads}
    parse = _env if is_env_file(path) else by_suffix.get(path.suffix.lower(), _yaml)
    try:
        data = parse(text)
        _bound(data)
    except RecursionError:
        raise InputError(f"{path}: it is nested more than {limits.NESTING} deep. Flatten it.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = _cure(text) or 'Check the indentation, and quote a text that holds ": ".'
        raise InputError(f"{path}, line {line}: {error.problem}. {cure}") from None
    except (ValueError, yaml.YAMLError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"{path}: {cause}. {_cure(text) or 'Mend the file.'}") from None
    if not isinstance(data, dict) or not data:
        raise InputError(f'{path}: it should hold keys and values, such as "topic" or "objective".')
    return data


def _cure(text: str) -> str | None:
    return next((cure for slip, cure in SLIPS.items() if re.search(slip, text, re.MULTILINE)), None)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f'the key "{key}" is given twice')
        data[key] = value
    return data


def _json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_unique)


def _env(text: str) -> dict[str, Any]:
    bindings = list(parse_stream(io.StringIO(text)))
    for binding in bindings:
        if binding.error:
            raise ValueError(f"line {binding.original.line} is not NAME=value")
    return _unique([(binding.key, binding.value) for binding in bindings if binding.key])


def _yaml(text: str) -> Any:
    """Every value stays text until its field is known, so a guest may be called No, or 007."""
    budget = limits.VALUES
    depth = 0
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    for event in yaml.parse(text, loader):  # libyaml's composer would overflow the C stack
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise RecursionError

    def plain(node: Any, key: str = "name") -> Any:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise ValueError(f"it holds more than {limits.VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            data = _unique([(str(plain(name)), plain(value, str(name.value))) for name, value in node.value])
            merged = data.pop("<<", [])
            for base in merged if isinstance(merged, list) else [merged]:
                data = {**base, **data} if isinstance(base, dict) else data
            return data
        is_null = not node.style and re.fullmatch("~|null|Null|NULL", node.value) and key.lower() != "name"
        return None if is_null else node.value

    documents = [node for node in yaml.compose_all(text, loader) if node.value != ""]
    if len(documents) > 1:
        raise ValueError("it holds more than one YAML document")
    return plain(documents[0]) if documents else None


def _bound(data: Any) -> None:
    level, count = [data], 0
    for _ in range(limits.NESTING + 1):
        holders = [value for value in level if isinstance(value, dict | list)]
        level = [item for value in holders for item in (value.values() if isinstance(value, dict) else value)]
        if (count := count + len(level)) > limits.VALUES:
            raise ValueError(f"it holds more than {limits.VALUES:,} values")
    if level:
        raise RecursionError
