"""A line of output. All text for the terminal passes through here, and stays text."""

from dataclasses import dataclass

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from ..views.wording import safe


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    indent: int = 0
    lead: str = ""  # stands before the text, in a style of its own
    lead_style: str = "bold"
    clipped: bool = False  # to one row of the screen

    def __str__(self) -> str:
        return "\n".join(" " * self.indent + row for row in safe(self.lead + self.text).split("\n"))

    def __rich__(self) -> RenderableType:
        text = Text.assemble((safe(self.lead), self.lead_style), (safe(self.text), self.style))
        if self.clipped:
            text.no_wrap, text.overflow = True, "ellipsis"
        return Padding(text, (0, 0, 0, self.indent), expand=False) if self.indent else text
