"""Word processors' files. anydoc reads them, once what it would misread has been rewritten."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import anydoc

from ...state.errors import InputError
from ..text import one_line
from . import html, word_legacy, word_xml
from .numerals import numeral
from .source import OLD_OFFICE, Part, Source, joined, raised, spanned, struck, table

MARKERS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def read(source: Source) -> Iterator[Part]:
    """By its content, since Word opens any of these under any of their suffixes."""
    data = source.data
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"<", b"MIME-Version")) and source.name.lower().endswith(
        ".doc"
    ):
        from . import mail

        yield from (mail if data.startswith(b"MIME") else html).read(source)
        return
    if data.startswith(b"{\\rtf"):
        prepared = word_legacy.rtf(source)
    elif data.startswith(OLD_OFFICE) and "WordDocument".encode("utf-16-le") in data:
        prepared = word_legacy.doc(source)
    else:
        archive = source.archive()
        prepared = (word_xml.odt if "content.xml" in archive.namelist() else word_xml.docx)(source, archive)
    try:
        document = anydoc.to_document(prepared.data, prepared.kind)
    except anydoc.EncryptedError:
        raise InputError(f"{source.name}: it needs a password. Save a copy without one.") from None
    writer = _Writer(source, prepared.kind in ("doc", "rtf"))
    body = list(writer.blocks(document.blocks))
    notes = {note.id: " ".join(writer.blocks(note.blocks)) for note in document.notes}
    if listed := [f"{at}. {notes.get(note, '')}" for note, at in writer.notes.items()]:
        body += ["## Notes", "\n".join(listed)]
    text = "\n\n".join(filter(None, [*prepared.before, *body, *prepared.after]))
    text = re.sub(word_xml.NUMERAL, lambda found: numeral(int(found[2]), found[1]), text)
    yield Part(re.sub(word_xml.CHART, lambda found: prepared.charts[int(found[1])], text))


class _Writer:
    """anydoc's own Markdown escapes signs and marks emphasis, which would keep a quotation from matching."""

    def __init__(self, source: Source, is_legacy: bool) -> None:
        self.source, self.is_legacy = source, is_legacy
        self.notes: dict[str, int] = {}
        self.tables = 0  # how many the text is inside

    def blocks(self, blocks: Iterable[Any]) -> Iterator[str]:
        return filter(None, map(self._block, blocks))

    def _block(self, block: Any) -> str:
        match block.kind:
            case "heading":
                return (text := one_line(self._text(block.content))) and f"{'#' * block.level} {text}"
            case "paragraph":
                return self._text(block.content).strip()
            case "list":
                return "\n".join(self._items(block.list))
            case "table":
                return self._table(block.table)
            case "block_quote":
                return "\n\n".join(self.blocks(block.blocks))
            case "math":
                return f"$${block.text}$$"
        return block.text or ""

    def _items(self, found: Any) -> Iterator[str]:
        for number, item in enumerate(found.items, found.start):
            label = "-" if found.marker == "bullet" else f"{numeral(number, MARKERS.get(found.marker, '1'))}."
            text = "\n".join(self.blocks(item.blocks)).replace("\n", "\n  ")
            yield f"{item.marker_label or label} {text}"

    def _table(self, found: Any) -> str:
        self.tables += 1
        grid = found.grid
        cells = [
            ["\n\n".join(self.blocks(slot.cell.blocks)) if slot.cell else "" for slot in row] for row in grid
        ]
        self.tables -= 1
        if found.kind == "layout" or max(map(len, grid), default=0) < 2:
            return "\n\n".join(cell for row in cells for cell in row if cell)
        if self.tables:
            return "; ".join(", ".join(filter(None, row)) for row in cells)
        for line, row in zip(cells, grid, strict=True):
            for at, slot in enumerate(row):
                if slot.kind == "covered" and grid[slot.origin_row][slot.origin_col].cell.col_span < len(row):
                    line[at] = spanned(cells[slot.origin_row][slot.origin_col])
        return table(cells)

    def _text(self, inlines: Iterable[Any]) -> str:
        return joined(map(self._inline, inlines))

    def _inline(self, inline: Any) -> str:
        match inline.kind:
            case "text":
                text, style = inline.text, inline.style
                if self.is_legacy and style.italic:  # see word_legacy
                    self.source.hidden.update(["hidden text"] * bool(text.strip()))
                    return ""
                if self.is_legacy and style.bold:
                    text = raised(text)
                return struck(text) if style.strike else text
            case "link":
                text, address = self._text(inline.content), inline.target.value
                return (
                    f"[{text}]({address})"
                    if text and text != address and address.startswith("http")
                    else text
                )
            case "image":
                self.source.left_out.add("images")
                return f" (image: {one_line(inline.alt)}) " if inline.alt else ""
            case "note_ref":
                return f"[note {self.notes.setdefault(inline.note_id, len(self.notes) + 1)}]"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return "\n" if inline.kind == "line_break" else ""
