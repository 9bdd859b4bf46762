"""PowerPoint: a page for each slide, with its notes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.shapes.group import GroupShape

from ..text import one_line
from .charts import chart_text
from .office import Element, note_extras, tag_of
from .source import Part, Source, is_white, joined, raised, spanned, struck, table

IS_PLAIN = "p:clrMap[@bg1='lt1'] and p:cSld/p:bg/p:bgRef[@idx='1001']/*[@val='bg1']"
PAINTS = "//p:pic | //p:bgPr | //p:style | //a:tbl | //p:spPr/a:solidFill | //p:spPr/a:gradFill | //p:spPr/a:blipFill"


class Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int
    text: str


def read(source: Source) -> Iterator[Part]:
    note_extras(source, source.archive())
    deck: Any = Presentation(BytesIO(source.data))
    for number, slide in enumerate(deck.slides, 1):
        source.progress(number, len(deck.slides))
        if slide.element.get("show") in ("0", "false"):
            source.hidden.add(f"slide {number}")
            continue
        # python-pptx passes over a shape that has a second form for old programs, as one with an equation has.
        for choice in list(slide.element.iterfind(".//{*}AlternateContent/{*}Choice[1]")):
            for shape in choice.findall("{*}sp") + choice.findall("{*}graphicFrame"):
                choice.getparent().addprevious(shape)
        _drop_white_text(slide, source)
        title, shapes = slide.shapes.title, []
        for shape in slide.shapes:
            top, left, bottom, right, _ = _box(shape)
            if min(bottom, right) < 0 or top > deck.slide_height or left > deck.slide_width:
                if _text(shape.element, source):
                    source.hidden.add("text beside a slide")
            elif shape != title:
                shapes.append(shape)
        heading = one_line(_text(title.element, source)) if title else ""
        blocks = [heading and f"# {heading}", *_blocks(shapes, source)]
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            blocks.append(f"Notes: {notes.text.strip()}".replace("\v", "\n"))
        yield Part("\n\n".join(filter(None, blocks)), number)


def _drop_white_text(slide: Any, source: Source) -> None:
    """Only on a slide that is plainly white: with no picture, fill or background of its own or its master's."""
    master = slide.slide_layout.slide_master.element
    whites = [
        run
        for run in slide.element.xpath(".//a:r[a:rPr/a:solidFill]")
        if is_white(colour := "".join(run.xpath("a:rPr/a:solidFill/*[not(*)]/@val"))) or colour == "bg1"
    ]
    layers = (slide.element, slide.slide_layout.element, master)
    if whites and master.xpath(IS_PLAIN) and not any(layer.xpath(PAINTS) for layer in layers):
        source.hidden.add("hidden text")
        for run in whites:
            run.getparent().remove(run)


def _box(shape: Any, text: str = "") -> Box:
    top, left = shape.top or 0, shape.left or 0
    return Box(top, left, top + (shape.height or 0), left + (shape.width or 0), text)


def _blocks(shapes: Any, source: Source) -> Iterator[str]:
    """From the top. Boxes that stand in a grid are a table if they are short, and else are read by column."""
    bands: list[list[Box]] = []
    for box in sorted(_box(shape, text) for shape in shapes if (text := _shape(shape, source))):
        if bands and box.top < min((each.top + each.bottom) / 2 for each in bands[-1]):
            bands[-1] = sorted([*bands[-1], box], key=lambda each: each.left)
        else:
            bands.append([box])
    grids: list[list[list[Box]]] = []
    for band in bands:
        above = grids[-1][-1] if grids else []
        if len(above) == len(band) > 1 and all(
            a.left < b.right and b.left < a.right for a, b in zip(above, band, strict=True)
        ):
            grids[-1].append(band)
        else:
            grids.append([band])
    for grid in grids:
        rows = [[box.text for box in band] for band in grid]
        if len(rows) > 1 and all(spanned(text) and "\n" not in text for row in rows for text in row):
            yield table(rows)
        else:
            yield from (text for column in zip(*rows, strict=True) for text in column)


def _shape(shape: Any, source: Source) -> str:
    if shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"):
        source.hidden.add("hidden shapes")
        return ""
    if isinstance(shape, GroupShape):
        return "\n\n".join(_blocks(shape.shapes, source))
    if shape.has_text_frame:
        return _text(shape.element, source)
    if getattr(shape, "has_table", False):
        return _table(shape.table, source)
    if getattr(shape, "has_chart", False):
        return chart_text(shape.chart.element, source)
    description = one_line(" ".join(shape.element.xpath("./*/p:cNvPr/@descr")))
    return description and f"(image: {description})"


def _text(holder: Element, source: Source) -> str:
    lines = (
        "  " * each.get_or_add_pPr().lvl + joined(_run(run, source) for run in each)
        for each in holder.iter("{*}p")
    )
    return "\n".join(line for line in lines if line.strip())


def _run(run: Element, source: Source) -> str:
    if tag_of(run) == "br":
        return "\n"
    if run.find(".//{*}oMath") is not None:
        source.left_out.add("equations' layout")
        for power in run.iterfind(".//{*}sup//{*}t"):
            power.text = f"^{power.text}"
        for divisor in run.iterfind(".//{*}den"):
            for first in list(divisor.iter("{*}t"))[:1]:
                first.text = f"/{first.text}"
    text = "".join(each.text or "" for each in run.iter("{*}t"))
    look = {} if (own := run.find("{*}rPr")) is None else own.attrib
    text = raised(text) if look.get("baseline", "0")[0] not in "-0" else text
    return struck(text) if look.get("strike", "noStrike") != "noStrike" else text


def _table(grid: Any, source: Source) -> str:
    rows = [[_text(cell._tc, source) for cell in row.cells] for row in grid.rows]
    for at, row in enumerate(grid.rows):
        for column, cell in enumerate(row.cells):
            if cell.is_merge_origin and cell.span_width < len(rows[at]):
                for line in rows[at : at + cell.span_height]:
                    for covered in range(len(line))[column : column + cell.span_width]:
                        line[covered] = line[covered] or spanned(rows[at][column])
    return table(rows)
