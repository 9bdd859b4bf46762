"""Prompt templates: the packaged ones, and the caller's replacements."""

import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, TemplateSyntaxError, meta

from ...state.errors import InputError, suggestion

_jinja = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Templates:
    def __init__(self, package: str, replacements: Mapping[str, str] | None = None) -> None:
        self._sources = dict(_packaged(package))
        for name, source in (replacements or {}).items():
            public = variables_of(package)
            if name not in public:
                raise InputError(f'There is no prompt "{name}". {suggestion(name, public)}')
            for variable in sorted(_variables(name, source) - public[name]):
                hint = suggestion(variable, sorted(public[name]))
                raise InputError(f'The prompt "{name}" has no variable "{variable}". {hint}')
            self._sources[name] = source

    def __call__(self, template: str, /, **values: Any) -> str:
        return _compiled(self._sources[template]).render(values).strip()


@cache
def variables_of(package: str) -> dict[str, set[str]]:
    """The prompts that a caller may replace, each with the variables that it may use."""
    packaged = _packaged(package)
    return {name: _variables(name, packaged[name]) for name in packaged if not name.startswith("_")}


@cache
def _packaged(package: str) -> dict[str, str]:
    return tomllib.loads(files(package).joinpath("prompts.toml").read_text("utf-8"))


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    return _jinja.from_string(source)


def _variables(name: str, source: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_jinja.parse(source))
    except TemplateSyntaxError as error:
        raise InputError(
            f'The prompt "{name}" is no Jinja template: line {error.lineno}: {error.message}.'
        ) from None
