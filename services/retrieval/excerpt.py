"""A range of one document, as a model is shown it."""

from dataclasses import dataclass, replace
from typing import Self

from ...state.records import Range, Source, cite


@dataclass(frozen=True)
class Excerpt:
    document: str
    text: str
    page: int | None = None
    line: int | None = None
    last_line: int | None = None
    context: str = ""  # its heading and its table's header, where the text lacks them
    is_piece: bool = False  # of a page or of a line

    @property
    def label(self) -> str:
        if self.line and self.last_line and self.last_line > self.line:
            return f"{self.document}, lines {self.line}-{self.last_line}"
        return cite(self.source)

    @property
    def source(self) -> Source:
        if self.page:
            return Source(document=self.document, page=self.page)
        return Source(document=self.document, line=self.line or 1)

    @property
    def range(self) -> Range:
        first = self.page or self.line or 1
        whole = Range(document=self.document, first=first, last=self.last_line or first)
        return {**whole, "cut": True} if self.is_piece else whole

    def __str__(self) -> str:
        return "\n".join(filter(None, (f"[{self.label}]", self.context, self.text)))

    def within(self, most: int) -> Self:
        """The lines that fit. A cut that the label cannot show, in a line or in a page, ends in a mark."""
        if len(self.text) <= most:
            return self
        if self.line and (end := self.text.rfind("\n", 0, most + 1)) > 0:
            text = self.text[:end].rstrip("\r\n")
        else:
            text = self.text[: most - 1] + "…"
        last_line = self.line and self.line + text.count("\n")
        return replace(self, text=text, last_line=last_line, is_piece=self.is_piece or text.endswith("…"))
