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
        self._packaged, self.replaced = _packaged(package), dict(replacements or {})
        public = variables_of(package)
        for name, source in self.replaced.items():
            if name not in public:
                raise InputError(f'There is no prompt "{name}". {suggestion(name, public)}')
            for variable in sorted(_variables(name, source) - public[name]):
                hint = suggestion(variable, sorted(public[name]))
                raise InputError(f'The prompt "{name}" has no variable "{variable}". {hint}')

    def render(self, name: str, values: Mapping[str, Any], variant: str | None = None) -> str:
        """The caller's replacement goes before a variant, and that before the packaged template."""
        source = self.replaced.get(name, self._packaged.get(name) if variant is None else variant)
        try:
            return _compiled(source).render(values).strip()
        except Exception as error:
            if name not in self.replaced:
                raise
            raise InputError(
                f'The prompt "{name}" cannot be filled in: {error}. Mend its template.'
            ) from error


@cache
def variables_of(package: str) -> dict[str, set[str]]:
    """The prompts that a caller may replace, each with the variables that it may use."""
    return {name: set(names.split()) for name, names in _packaged(package)["variables"].items()}


@cache
def _packaged(package: str) -> dict[str, Any]:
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
