"""Files to text."""

from .documents import load
from .files import read_text

__all__ = ["load", "read_text"]
