"""A job, and what its makers share."""

import csv
import io
import re
from dataclasses import dataclass, field

from .key import Key


@dataclass
class Job:
    kind: str  # the command: panel or tasks
    question: str
    files: dict  # by name: text, or for a workbook the rows of each sheet
    key: Key
    options: list[str] = field(default_factory=list)
    guests: list[dict] = field(default_factory=list)
    critique: str | None = None  # the file to find the flaws in
    window: int | None = None


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def spin(rng, text):
    """Takes one wording of each <this|or that>."""
    return re.sub(r"<([^<>]*)>", lambda found: rng.choice(found[1].split("|")), text)
