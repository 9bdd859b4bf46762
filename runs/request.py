"""What a user asks for."""

from dataclasses import dataclass, field
from typing import Any

from ..state.inputs import ExtractInput, PanelInput, RunInput, TasksInput
from .store import Kind

INPUTS: dict[Kind, type[RunInput]] = {"panel": PanelInput, "tasks": TasksInput, "extract": ExtractInput}
SUBJECTS: dict[Kind, str] = {"panel": "topic", "tasks": "objective", "extract": "question"}


@dataclass
class Request:
    kind: Kind
    input: dict[str, Any]  # the graph's
    warnings: list[str] = field(default_factory=list)  # about the files that it came from
    paths: dict[str, float] = field(default_factory=dict)  # of those, with when each was read
