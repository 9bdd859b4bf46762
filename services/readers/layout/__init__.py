"""A page's words to lines, headings and tables, in the order of reading."""

from .text import Layout, scanned_text
from .words import SLANTED, UNKNOWN, WORD_GAP, Box, Word, turned

__all__ = ["SLANTED", "UNKNOWN", "WORD_GAP", "Box", "Layout", "Word", "scanned_text", "turned"]
