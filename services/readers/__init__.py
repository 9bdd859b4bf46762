"""Files to text. Each parser is imported when a file first needs it."""

from .documents import load, read_data
from .files import check_size, decode, read_text
from .ocr import forget_scans

__all__ = ["check_size", "decode", "forget_scans", "load", "read_data", "read_text"]
