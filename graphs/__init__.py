"""The public Python interface. Whatever is not named here is private, and may change."""

from ..state.errors import InputError, RunError
from ..state.events import Event, Waiting
from ..state.extract import ExtractOutput
from ..state.inputs import Caps
from ..state.panel import PanelOutput
from ..state.records import Persona, Turn
from ..state.tasks import TasksOutput
from .extract import build_extract
from .panel import build_panel
from .tasks import build_tasks

__all__ = [
    "Caps", "Event", "ExtractOutput", "InputError", "PanelOutput", "Persona", "RunError", "TasksOutput", "Turn",
    "Waiting", "build_extract", "build_panel", "build_tasks",
]  # fmt: skip
