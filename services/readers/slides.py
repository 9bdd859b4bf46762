"""PowerPoint: a page for each slide, with its notes."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from ..text import one_line
from .office import note_extras
from .source import Part, Source, spanned, table


def read(source: Source) -> Iterator[Part]:
    note_extras(source, source.archive())
    slides = Presentation(BytesIO(source.data)).slides
    for number, slide in enumerate(slides, 1):
        title = slide.shapes.title
        blocks = [f"# {one_line(_text(title.text_frame))}"] if title and title.text.strip() else []
        blocks += _blocks([shape for shape in slide.shapes if shape != title], source)
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            blocks.append(f"Notes: {notes.text.strip()}")
        if slide.element.xpath(".//*[local-name()='oMath']"):
            source.left_out.add("equations")
        yield Part("\n\n".join(filter(None, blocks)).replace("\v", "\n"), number)
        source.progress(number, len(slides))


def _blocks(shapes: Any, source: Source) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _blocks(shape.shapes, source)
        elif shape.has_text_frame:
            yield _text(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, source)
        elif description := one_line(" ".join(shape.element.xpath("./*/p:cNvPr/@descr"))):
            yield f"(image: {description})"


def _text(frame: Any) -> str:
    lines = ("  " * each.level + "".join(map(_marked, each._p.content_children)) for each in frame.paragraphs)
    return "\n".join(line for line in lines if line.strip())


def _marked(run: Any) -> str:
    """Run together, a raised figure or one that is struck out would make another number."""
    if run.xpath("./a:rPr[@strike and @strike!='noStrike']") and run.text.strip():
        return f"~~{run.text}~~"
    is_raised = run.xpath("./a:rPr[@baseline and not(starts-with(@baseline, '-')) and @baseline!='0']")
    return f"^{run.text}" if is_raised and re.match(r"[-−\d]", run.text) else run.text


def _table(grid: Any) -> str:
    rows = [[_text(cell.text_frame) for cell in row.cells] for row in grid.rows]
    for at, row in enumerate(grid.rows):
        for column, cell in enumerate(row.cells):
            if cell.is_merge_origin and cell.span_width < len(rows[at]):
                for line in rows[at : at + cell.span_height]:
                    for covered in range(len(line))[column : column + cell.span_width]:
                        line[covered] = line[covered] or spanned(_text(cell.text_frame))
    return table(rows)


def _chart(chart: Any, source: Source) -> Iterator[str]:
    """The figures behind it."""
    if chart.has_title:
        yield f"Chart: {one_line(chart.chart_title.text_frame.text)}"
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (ValueError, NotImplementedError):  # a kind that python-pptx does not know
        plots = [([], [])]
    for categories, series in plots:
        if not categories:
            source.left_out.add("charts")
            continue
        values = (["" if value is None else f"{value:.15g}" for value in each.values] for each in series)
        yield table([["", *(each.name for each in series)], *zip_longest(categories, *values, fillvalue="")])
