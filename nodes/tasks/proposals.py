"""Tasks as a model proposes them, in JSON or in a plain list."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...services.llm import BULLET, Reply, Unreadable, as_list, as_text, bullets, fields_of, numbers
from ...services.text import clip, terms

NOTHING = re.compile(
    r"\W*(?:there are )?(?:no(?: new| more| further| additional)* tasks?|none|nothing)\b", re.IGNORECASE
)
LONGEST_TITLE = 2_000


@dataclass
class Proposal:
    title: str
    label: int | None = None  # the number that the model gave it
    depends_on: list[int] = field(default_factory=list)


def read_proposals(reply: Reply) -> list[Proposal]:
    data = reply.json()
    fields = fields_of(data)
    if "tasks" in fields or "criteria" in fields or isinstance(data, list):
        entries = as_list(data if isinstance(data, list) else fields.get("tasks"))
        proposals = [_proposal(entry) for entry in entries]
        if reply.cut and proposals and not _ends_after(proposals[-1].title, reply.text):
            proposals.pop()
    elif listed := bullets(reply.text):
        proposals = [Proposal(title.removeprefix("**").removesuffix("**")) for title in listed]
        if reply.cut and BULLET.match(reply.text.splitlines()[-1]) and reply.text.endswith(listed[-1]):
            proposals.pop()
    elif NOTHING.match(reply.text):
        return []
    else:
        raise Unreadable("it held no list of tasks")
    return [
        p for p in proposals if terms(p.title) and not (NOTHING.match(p.title) and len(terms(p.title)) < 6)
    ]


def _proposal(entry: Any) -> Proposal:
    fields = fields_of(entry)
    title = as_text(
        fields.get("title")
        or fields.get("task")
        or fields.get("task_name")
        or fields.get("description")
        or entry
    )
    return Proposal(
        clip(title, LONGEST_TITLE),
        next(iter(numbers(fields.get("id"))), None),
        numbers(fields.get("depends_on")),
    )


def _ends_after(title: str, text: str) -> bool:
    """Whether a reply that was cut off still holds this title's closing quote."""
    return f'{title[-20:]}"' in text[text.rfind("{") :]
