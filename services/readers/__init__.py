"""Files to text. Each parser is imported when a file first needs it."""

from .documents import load, read_data
from .files import check_size, decode, read_text

__all__ = ["check_size", "decode", "load", "read_data", "read_text"]
