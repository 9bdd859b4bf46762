"""YAML, JSON, TOML and .env files to plain data."""

import io
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from itertools import pairwise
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
TOO_MANY = f"it holds more than {limits.VALUES:,} values"
MOST_REMARKS = 20
COMMENT = re.compile(r"([ \t]+)#(.*)")
TOML_TEXT = re.compile(
    r'"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*+"|' r"'''.*?'''|'[^'\n]*'|#[^\n]*", re.DOTALL
)


def is_env_file(path: Path) -> bool:
    return path.suffix.lower() == ".env" or path.name.lower().startswith(".env")


def read(path: Path, warn: Warn) -> dict[str, Any]:
    text = read_text(path, limits.FILE_BYTES, warn)
    suffix, remarks = path.suffix.lower(), []
    try:
        if is_env_file(path):
            data = _env(text, remarks.append)
        else:
            data = (
                _json(text)
                if suffix == ".json"
                else _toml(text)
                if suffix == ".toml"
                else _yaml(text, remarks.append)
            )
        _bound(data)
    except RecursionError:
        raise InputError(f"{path}: it is nested more than {limits.NESTING} deep. Flatten it.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = error.note or _cure(text) or 'Check the indentation, and quote a text that holds ": ".'
        raise InputError(f"{path}, line {line}: {error.problem}. {cure}") from None
    except (ValueError, yaml.YAMLError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        cure = "Give a smaller file." if cause == TOO_MANY else _cure(text) or "Mend the file."
        raise InputError(f"{path}: {cause}. {cure}") from None
    if not isinstance(data, dict) or not data:
        raise InputError(f'{path}: it should hold keys and values, such as "topic" or "objective".')
    for remark in remarks[:MOST_REMARKS]:
        warn(f"{path}, {remark}")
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


def _toml(text: str) -> Any:
    if sum(map(TOML_TEXT.sub("", text).count, ",=[")) > limits.VALUES:  # the parser would take seconds
        raise ValueError(TOO_MANY)
    return tomllib.loads(text)


def _env(text: str, warn: Warn) -> dict[str, Any]:
    if text.count("\n") > limits.VALUES:
        raise ValueError(TOO_MANY)
    bindings = list(parse_stream(io.StringIO(text)))
    for key, value, original, error in bindings:
        if error:
            raise ValueError(f"line {original.line} is not NAME=value")
        if value and _is_cut(value, COMMENT.match(original.string.partition("=")[2].partition(value)[2])):
            warn(f'{key}: "#" starts a comment, so the rest is left out. To keep it, quote the value.')
    return _unique([(binding.key, binding.value) for binding in bindings if binding.key])


def _is_cut(value: str, comment: re.Match[str] | None) -> bool:
    """Whether the comment after an unquoted value may be meant as part of it."""
    if not comment or re.fullmatch(r"[\d.,]+|true|false", value, re.IGNORECASE):
        return False
    in_mid_sentence = comment[1] == " " and " " in value and value[-1] not in ".?!"
    return in_mid_sentence or bool(re.match(r"[^\s#]| \d", comment[2]))


def _check_events(events: Iterable[Any], text: str, warn: Warn) -> None:
    """Before any tree is built: that takes long, and libyaml's composer would overflow the C stack."""
    depth = count = 0
    for before, event in pairwise(events):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise RecursionError
        if (count := count + isinstance(event, yaml.NodeEvent)) > limits.VALUES:
            raise ValueError(TOO_MANY)
        if not isinstance(event, yaml.ScalarEvent) or event.style:
            continue
        scalar: Any = event
        start, end = scalar.start_mark.index, scalar.end_mark.index
        if (comment := COMMENT.match(text, end)) and _is_cut(scalar.value, comment):
            warn(
                f'line {scalar.end_mark.line + 1}: "#" starts a comment, so "#{comment[2][:40]}" is left out. '
                "To keep it, quote the value."
            )
        if isinstance(before, yaml.ScalarEvent) and re.fullmatch(r"\d,\d", text[start - 2 : start + 1]):
            raise yaml.MarkedYAMLError(
                problem=f'the comma in "{before.value[-30:]},{scalar.value[:30]}" divides it into two items',
                problem_mark=scalar.start_mark,
                note="Quote the item, or put a space after the comma if they are two.",
            )


def _yaml(text: str, warn: Warn) -> Any:
    """Every value stays text until its field is known, so a guest may be called No, or 007."""
    budget = limits.VALUES
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    _check_events(yaml.parse(text, loader), text, warn)

    def plain(node: Any, key: str = "name") -> Any:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise ValueError(TOO_MANY)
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
            raise ValueError(TOO_MANY)
    if level:
        raise RecursionError
