"""Files to text. Each parser is imported when a file first needs it."""

from .documents import load, read_data
from .files import read_text
from .folders import is_hidden, is_listed
from .ocr import forget_scans
from .secrets import WHY, has_secret_name

__all__ = [
    "WHY",
    "forget_scans",
    "has_secret_name",
    "is_hidden",
    "is_listed",
    "load",
    "read_data",
    "read_text",
]
