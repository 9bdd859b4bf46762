"""The only place that imports langchain-community, which is slow to load and is being sunset."""

import importlib
import warnings
from typing import Any


def _load(module: str, name: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(importlib.import_module(f"langchain_community.{module}"), name)


def loader(name: str) -> Any:
    return _load("document_loaders", name)
