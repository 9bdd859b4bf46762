"""YAML, JSON, TOML and .env files to plain data."""

import io
import json
import re
import tomllib
from collections.abc import Callable
from itertools import count, islice, pairwise
from pathlib import Path
from typing import Any

import yaml
from dotenv.parser import parse_stream
from yaml.composer import Composer

from ..services.readers import read_text
from ..state import limits
from ..state.errors import InputError
from ..state.fields import spelling

Warn = Callable[[str], None]
Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

QUOTE_OR_SEPARATOR = re.compile(r'"(?:\\.|[^"\\\n])*+"?|([,\n])\s*+')
COMMENT = re.compile(r"([ \t]+)#(.*)")
PROSE = {"background", "notes", "donewhen"}  # the keys whose items are sentences
MOST_REMARKS = 20


class _Loader(Parser, Composer):
    """libyaml's parser is quick, but its composer overflows the C stack on a deep file."""

    def get_node(self) -> Any:
        self.anchors = {}
        return Composer.get_node(self)

    check_node = Composer.check_node


def is_env_file(path: Path) -> bool:
    return path.suffix.lower() == ".env" or path.name.lower().startswith(".env")


def read(path: Path, warn: Warn) -> dict[str, Any]:
    text, remarks = read_text(path, limits.FILE_BYTES, warn), []
    try:
        data = _parse(path, text, remarks.append)
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply. Flatten it.") from None
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.split("\n")[at : at + 1])[:60]
        cure = error.note or 'Indent with spaces, remove what is not YAML, and quote a text that holds ": ".'
        raise InputError(f"{path}, line {at + 1}, {line!r}: {error.problem}. {cure}") from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        cure = (
            "Look there for a // comment, a ``` line, a comma too many, a no-break space or a missing quote."
        )
        raise InputError(f"{path}: {error}. {cure}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0].rstrip('.')}. Mend the file.") from None
    if not isinstance(data, dict) or not data:
        raise InputError(f'{path}: it should hold keys and values, such as "topic" or "objective".')
    for remark in [*dict.fromkeys(remarks)][:MOST_REMARKS]:
        warn(f"{path}, {remark}")
    return data


def _parse(path: Path, text: str, warn: Warn) -> Any:
    # Counted before parsing, which would take many seconds.
    separators = (1 for found in QUOTE_OR_SEPARATOR.finditer(text) if found[1])
    _check_size(sum(islice(separators, limits.VALUES + 1)))
    if is_env_file(path):
        return _env(text, warn)
    if path.suffix.lower() == ".json":
        return json.loads(text, object_pairs_hook=_unique)
    if path.suffix.lower() == ".toml":
        return tomllib.loads(text)
    return _yaml(text.replace("\xa0", " "), warn)


def _check_size(values: int) -> None:
    if values > limits.VALUES:
        raise ValueError(f"it holds more than {limits.VALUES:,} values or lines, which is too many")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f'the key "{key}" is given twice')
        data[key] = value
    return data


def _env(text: str, warn: Warn) -> dict[str, Any]:
    bindings = list(parse_stream(io.StringIO(text)))
    for key, value, original, error in bindings:
        if error:
            raise ValueError(f"line {original.line} is not NAME=value")
        if key and value:
            rest = original.string.partition("=")[2].partition(value)[2]
            _check_comment(key, value, COMMENT.match(rest), warn)
    return _unique([(binding.key, binding.value) for binding in bindings if binding.key])


def _yaml(text: str, warn: Warn) -> Any:
    """Every value stays text until its field is known, so a guest may be called No, or 007."""
    values = count(1)

    def plain(node: Any, key: str = "name") -> Any:
        _check_size(next(values))  # aliases multiply them
        if isinstance(node, yaml.SequenceNode):
            _check_commas(node, key, warn)
            return [plain(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            data = _unique([(str(plain(name)), plain(value, str(name.value))) for name, value in node.value])
            merged = data.pop("<<", [])
            for base in merged if isinstance(merged, list) else [merged]:
                data = {**base, **data} if isinstance(base, dict) else data
            return data
        if node.style:
            return node.value
        comment = COMMENT.match(text, node.end_mark.index)
        _check_comment(f"line {node.end_mark.line + 1}", node.value, comment, warn)
        return None if node.value in ("~", "null", "Null", "NULL") and key.lower() != "name" else node.value

    documents = [node for node in yaml.compose_all(text, _Loader) if node.value != ""]
    if len(documents) > 1:
        raise ValueError("it holds more than one YAML document")
    return plain(documents[0]) if documents else None


def _check_comment(place: str, value: str, comment: re.Match[str] | None, warn: Warn) -> None:
    """The comment after an unquoted value may be meant as part of it."""
    if not comment or re.fullmatch(r"[\d.,]+|true|false", value, re.IGNORECASE):
        return
    in_mid_sentence = comment[1] == " " and " " in value and value[-1] not in ".?!"
    if in_mid_sentence or re.match(r"[^\s#]| \d", comment[2]):
        warn(f'{place}: "#" starts a comment, so the rest is left out. To keep it, quote the value.')


def _check_commas(items: Any, key: str, warn: Warn) -> None:
    """Between [ and ], a comma ends a text that has no quotes."""
    for before, after in pairwise(items.value):
        is_bare = all(isinstance(n, yaml.ScalarNode) and n.value and not n.style for n in (before, after))
        if not is_bare or after.start_mark.line != before.end_mark.line:
            continue
        left, right, gap = before.value, after.value, after.start_mark.index - before.end_mark.index - 1
        problem = f'the comma in "{left[-30:]},{" " * gap}{right[:30]}" divides it into two items'
        if not gap and left[-1].isdigit() and right[0].isdigit():
            cure = "Quote the item, or put a space after the comma if they are two."
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=after.start_mark, note=cure)
        is_prose = spelling(key).replace("_", "") in PROSE or (left[0].isupper() and right[0].islower())
        if is_prose and " " in left + right and left[-1] not in ".?!。":
            warn(f"line {after.start_mark.line + 1}: {problem}. To say which you mean, quote each item.")
            return
