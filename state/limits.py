"""The most that any input may ask for. docs/limits.md lists these."""

import re
from collections.abc import Mapping
from typing import Any

FILE_BYTES = 20_000_000
VALUES = 500_000  # in one file, after YAML's aliases are expanded

NAME = 200
TEXT = 20_000
ITEMS = 200  # notes or background facts

GUESTS = 50
OPTIONS = 20
TURNS = 5_000
WORDS = 5_000
RESEARCH = 20

TASKS = 5_000
PARALLEL = 64
CRITERIA = 20
CONTEXT = 50

COLUMNS = 200
CHOICES = 100  # of one column

ANSWER_WORDS = 50_000
MESSAGES = 10_000
MESSAGE_TEXT = 2_000_000  # all of one input

MEMORY_RESULTS = 10_000  # in one named memory
MEMORY_RESULT_BYTES = 20_000

DOCUMENT_FILE_BYTES = 100_000_000
TEXT_FILE_BYTES = 40_000_000
UNPACKED_BYTES = 200_000_000  # all that a Word, Excel, PowerPoint or EPUB file holds
MARKUP_BYTES = 20_000_000  # the HTML or XML in one file, whose tree takes many times its size
WORKBOOK_MARKUP_BYTES = 100_000_000  # which is read a row at a time
PDF_PAGES = 5_000
PDF_PAGE_BYTES = 10_000_000  # unpacked, without images and fonts
DOCUMENTS = 100_000  # files, pages or rows
DOCUMENT_TEXT = 20_000_000  # all of them together
TABLE_TEXT = 200_000_000  # all tables together, which do not count toward DOCUMENT_TEXT
SHEET_CELLS = 10_000_000  # from the first cell to the last, with the empty ones
PIXELS = 120_000_000  # in one image
ATTACHMENT_DEPTH = 5
READING_SECONDS = 180  # for one file, or for each of its pages or chapters

TABLE_SUFFIX = re.compile(r"\.(csv|tsv|jsonl|ndjson|parquet)(?: \(\d+\))?$", re.IGNORECASE)


def is_table(document: Mapping[str, Any]) -> bool:
    return bool(document.get("cells") or TABLE_SUFFIX.search(document["name"]))
