"""Prompt templates: the packaged ones, and the caller's replacements."""

import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, TemplateSyntaxError, meta

from ..state.errors import InputError, suggestion

_jinja = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Templates:
    def __init__(self, package: str, replacements: Mapping[str, str] | None = None) -> None:
        self._sources = dict(_packaged(package))
        for name, source in (replacements or {}).items():
            if name not in self._sources:
                raise InputError(f'There is no prompt "{name}". {suggestion(name, self._sources)}')
            known = _variables(name, self._sources[name])
            for variable in sorted(_variables(name, source) - known):
                raise InputError(
                    f'The prompt "{name}" has no variable "{variable}". {suggestion(variable, sorted(known))}'
                )
            self._sources[name] = source

    def __call__(self, template: str, /, **values: Any) -> str:
        return _compiled(self._sources[template]).render(values).strip()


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
