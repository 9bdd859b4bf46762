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
from ..state.fields import spelling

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
TOO_LONG = f"a list in it has more than {limits.DOCUMENTS:,} items"
PROSE = {"background", "notes", "donewhen"}  # the keys whose items are sentences
MOST_REMARKS = 20
COLON = re.compile(r"\s*:")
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
        cure = "Give a smaller file." if cause in (TOO_MANY, TOO_LONG) else _cure(text) or "Mend the file."
        raise InputError(f"{path}: {cause}. {cure}") from None
    if not isinstance(data, dict) or not data:
        raise InputError(f'{path}: it should hold keys and values, such as "topic" or "objective".')
    for remark in [*dict.fromkeys(remarks)][:MOST_REMARKS]:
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


def _bound_events(events: Iterable[Any]) -> None:
    """Before any tree is built: that takes long, and libyaml's composer would overflow the C stack."""
    sizes, count = [0], 0
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            sizes.pop()
        elif isinstance(event, yaml.NodeEvent):
            sizes[-1] += 1
            if (count := count + 1) > limits.VALUES or sizes[-1] > limits.DOCUMENTS:
                raise ValueError(TOO_MANY if count > limits.VALUES else TOO_LONG)
            if isinstance(event, yaml.CollectionStartEvent):
                sizes.append(0)
                if len(sizes) > limits.NESTING + 1:
                    raise RecursionError


def _is_bare(node: Any) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _check_comment(node: Any, text: str, warn: Warn) -> None:
    if (comment := COMMENT.match(text, node.end_mark.index)) and _is_cut(node.value, comment):
        warn(
            f'line {node.end_mark.line + 1}: "#" starts a comment, so "#{comment[2][:40]}" is left out. '
            "To keep it, quote the value."
        )


def _check_commas(node: Any, key: str, text: str, warn: Warn) -> None:
    """Between [] or {}, a comma ends a text that has no quotes."""
    is_list = isinstance(node, yaml.SequenceNode)
    for one, other in pairwise(node.value):
        before, after = (one, other) if is_list else (one[1], other[0])
        if not (_is_bare(before) and _is_bare(after) and before.value and after.value):
            continue
        left, right, is_tight = before.value, after.value, after.start_mark.index == before.end_mark.index + 1
        problem = f'the comma in "{left[-30:]},{" " * (not is_tight)}{right[:30]}" divides it into two items'
        is_no_key = not is_list and not COLON.match(text, after.end_mark.index)
        if (is_tight and left[-1].isdigit() and right[0].isdigit()) or is_no_key:
            cure = "Quote the item" + ", or put a space after the comma if they are two" * is_list
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=after.start_mark, note=f"{cure}.")
        is_prose = spelling(key).replace("_", "") in PROSE and " " in left + right
        goes_on = left[0].isupper() and right[0].islower() and " " in left + right
        is_apart = after.start_mark.line > before.end_mark.line or left[-1] in ".?!。"
        if is_list and (is_prose or goes_on) and not is_apart:
            warn(f"line {after.start_mark.line + 1}: {problem}. To say which you mean, quote each item.")
            return


def _yaml(text: str, warn: Warn) -> Any:
    """Every value stays text until its field is known, so a guest may be called No, or 007."""
    budget = limits.VALUES
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    _bound_events(yaml.parse(text, loader))

    def plain(node: Any, key: str = "name") -> Any:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise ValueError(TOO_MANY)
        if _is_bare(node):
            _check_comment(node, text, warn)
        elif getattr(node, "flow_style", False):
            _check_commas(node, key, text, warn)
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
