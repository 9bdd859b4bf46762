"""Markdown to a Word file, with Word's own headings, lists, tables, links and footnotes."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.text.paragraph import Paragraph
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from rich.cells import cell_len

from ...services.text import safe
from .memo import Memo
from .notes import Annotated, Figure, Note, Reference

EMBEDDED = re.compile("\ufdd0(\\d+)")  # stands in the page for a model's text
NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}
ALIGNMENTS = {"text-align:right": WD_ALIGN_PARAGRAPH.RIGHT, "text-align:center": WD_ALIGN_PARAGRAPH.CENTER}
INDENT = Cm(0.65)
FLAGS = {"unsupported": ("B3261E", "FDE3E0"), "unconfirmed": ("7A5200", "FFF4CC")}  # the ink and the fill
MOST_FOOTNOTES = 12  # more would crowd the answer off its pages, so they go to the end
SIZES = (9, 8.5, 8, 7.5)  # of a table's type, in points
SHORT_TABLE = 8  # rows that stay on one page
SHORT_MEMO = 8_000  # characters
LETTER, PADDING = 0.64, 9  # the width of a character in ems, and of a cell's margins in points

Rows = list[list[SyntaxTreeNode]]


class WordFile:
    def __init__(self, memo: Memo, language: str) -> None:
        self._document: Any = docx.Document()
        self._texts: list[list[Token]] = []
        self._kind = "endnote" if len(memo.notes) > MOST_FOOTNOTES else "footnote"
        self._notes: Any = None
        self._sentences: dict[Note, str] = {}
        self._numbers: dict[Note, int] = {}
        about, now = self._document.core_properties, datetime.now(UTC)
        about.title, about.author, about.comments = _text(memo.title)[:250], "", ""
        about.last_modified_by, about.created, about.modified = "", now, now
        _set_styles(self._document, language, self._kind)
        self._document.styles["Title"].font.size = Pt(20 if len(memo.title) <= 120 else 13)

    def embed(self, text: Annotated, top_heading: int = 2, prefix: str = "", part: str | None = None) -> str:
        """A model's text is parsed by itself, so that nothing in it reaches into the page around it."""
        self._texts.append(text.tokens(top_heading, part))
        self._sentences |= {note: text.sentence(note) for note in text.notes}
        return f"\ufdd0{len(self._texts) - 1}"

    def made_from(self, page: str) -> bytes:
        self._blocks(SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(page)))
        self._document.save(file := BytesIO())
        return file.getvalue()

    def _blocks(self, parent: SyntaxTreeNode, style: str | None = None, depth: int = 0) -> None:
        for node in parent.children:
            self._block(node, style, depth)

    def _block(self, node: SyntaxTreeNode, style: str | None, depth: int) -> None:
        match node.type:
            case "paragraph" if found := EMBEDDED.fullmatch(node.children[0].content):
                self._blocks(SyntaxTreeNode(self._texts[int(found[1])]))
            case "paragraph":
                self._inline(node, paragraph := self._paragraph(style, depth))
                if node.next_sibling and node.next_sibling.type == "table":
                    paragraph.paragraph_format.keep_with_next = True
            case "heading":
                self._turn(WD_ORIENT.LANDSCAPE if self._leads_to_wide_table(node) else WD_ORIENT.PORTRAIT)
                self._inline(node, self._document.add_heading(level=int(node.tag[1]) - 1))
            case "fence" | "code_block":
                self._paragraph("Code", depth).add_run(_text(node.content).rstrip("\n"))
            case "blockquote":
                self._blocks(node, "Quote", depth + 1)
            case "bullet_list" | "ordered_list":
                self._list(node, depth + 1)
            case "table":
                self._tables(_rows(node))
            case "hr":
                borders = _element("pBdr", _element("bottom", val="single", sz=4, color="BBBBBB"))
                self._paragraph(None, 0)._p.get_or_add_pPr().append(borders)

    def _paragraph(self, style: str | None, depth: int) -> Any:
        paragraph = self._document.add_paragraph(style=style)
        if depth:
            paragraph.paragraph_format.left_indent = Emu(INDENT * min(depth, 8))
        return paragraph

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        style = "List Number" if node.type == "ordered_list" else "List Bullet"
        numbering = self._counter(int(node.attrs.get("start", 1))) if node.type == "ordered_list" else None
        for item in node.children:
            paragraph, blocks = self._paragraph(style, depth), item.children
            paragraph.paragraph_format.first_line_indent = Emu(-INDENT)
            if numbering:
                numbered = paragraph._p.get_or_add_pPr().get_or_add_numPr()
                numbered.get_or_add_ilvl().val, numbered.get_or_add_numId().val = 0, numbering
            if blocks and blocks[0].type == "paragraph":
                self._inline(blocks[0], paragraph)
                blocks = blocks[1:]
            for block in blocks:
                self._block(block, None, depth)

    def _counter(self, start: int) -> int:
        """Without one of its own, a list would count on from the list before it."""
        numbering = self._document.part.numbering_part.element
        shared = self._document.styles["List Number"].element.pPr.numPr.numId.val
        counter = numbering.add_num(numbering.num_having_numId(shared).abstractNumId.val)
        counter.add_lvlOverride(0).add_startOverride(start)
        return counter.numId

    def _leads_to_wide_table(self, heading: SyntaxTreeNode) -> bool:
        """Then the page turns before the heading, which would else stay behind."""
        node = heading.next_sibling
        node = node.next_sibling if node and node.type == "paragraph" else node
        return bool(node and node.type == "table" and not _size(_rows(node), self._room(WD_ORIENT.PORTRAIT)))

    def _room(self, orientation: WD_ORIENT) -> float:
        """In points."""
        page = self._document.sections[-1]
        side = (max if orientation == WD_ORIENT.LANDSCAPE else min)(page.page_width, page.page_height)
        return Emu(side - page.left_margin - page.right_margin).pt

    def _turn(self, orientation: WD_ORIENT) -> None:
        page = self._document.sections[-1]
        if page.orientation == orientation:
            return
        # A short memo turns as a whole, as each turn leaves the rest of a page empty.
        if sum(len(token.content) for text in self._texts for token in text) > SHORT_MEMO:
            page = self._document.add_section()
        elif orientation == WD_ORIENT.PORTRAIT:
            return
        page.orientation, page.page_width, page.page_height = orientation, page.page_height, page.page_width

    def _tables(self, rows: Rows) -> None:
        """No word is broken: the type shrinks, then the page turns, and then the table is split."""
        if not _size(rows, self._room(WD_ORIENT.PORTRAIT)):
            self._turn(WD_ORIENT.LANDSCAPE)
        room = self._room(self._document.sections[-1].orientation)
        if (size := _size(rows, room)) or len(rows[0]) < 4:
            self._table(rows, room, size or SIZES[-1])
        else:
            half = len(rows[0]) // 2 + 1
            self._tables([row[:half] for row in rows])
            self._tables([row[:1] + row[half:] for row in rows])

    def _table(self, rows: Rows, room: float, size: float) -> None:
        table = self._document.add_table(0, len(rows[0]), "Table Grid")
        table.autofit, style = False, self._document.styles[f"Table Text {size}"]
        for column, width in zip(table.columns, _widths(rows, room, size), strict=True):
            column.width = Pt(width)
        for number, cells in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().extend([_element("cantSplit"), *[_element("tblHeader")] * (not number)])
            for node, cell in zip(cells, row.cells, strict=True):
                (paragraph,) = cell.paragraphs
                paragraph._p.style = style.style_id
                paragraph.alignment = ALIGNMENTS.get(str(node.attrs.get("style")))
                self._inline(node, paragraph, () if number else ("bold",))
                if not number or (number + 1 < len(rows) <= SHORT_TABLE):
                    paragraph.paragraph_format.keep_with_next = True
                if not number:
                    cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill="EEF1F5"))
        self._paragraph(f"Table Text {SIZES[-1]}", 0)  # two tables with nothing between them would merge

    def _inline(self, parent: SyntaxTreeNode, paragraph: Any, emphasis: Sequence[str] = ()) -> None:
        for node in parent.children:
            if node.type == "mark":
                mark = node.meta["mark"]
                self._figure(mark, paragraph) if isinstance(mark, Figure) else self._mark(mark, paragraph)
            elif node.type == "link":
                self._link(node, paragraph, emphasis)
            elif node.children:
                self._inline(node, paragraph, [*emphasis, *filter(None, [EMPHASIS.get(node.type)])])
            else:
                words = "\n" if node.type.endswith("break") else _text(node.content)
                run = paragraph.add_run(words, "Code Char" if node.type == "code_inline" else None)
                for name in emphasis:
                    setattr(run.font, name, True)

    def _link(self, node: SyntaxTreeNode, paragraph: Any, emphasis: Sequence[str]) -> None:
        before, link = len(paragraph.runs), _element("hyperlink")
        self._inline(node, paragraph, emphasis)
        link.set(qn("r:id"), paragraph.part.relate_to(node.attrs["href"], RELATIONSHIP_TYPE.HYPERLINK, True))
        for run in paragraph.runs[before:]:
            run.style = "Hyperlink"
            link.append(run._r)
        paragraph._p.append(link)

    def _figure(self, figure: Figure, paragraph: Any) -> None:
        if not figure.chart:
            paragraph.add_run(_text(figure.words)).italic = True
            return
        picture = paragraph.add_run().add_picture(BytesIO(figure.chart.png()))
        scale = min(0.8, Pt(self._room(WD_ORIENT.PORTRAIT)) / picture.width, Cm(15) / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", _text(figure.words))
        paragraph.paragraph_format.keep_with_next = True

    def _mark(self, mark: Reference, paragraph: Any) -> None:
        note, kind, style = mark.note, self._kind, f"{self._kind} reference"
        if mark.flag:
            ink, fill = FLAGS[note.status or ""]
            paragraph.add_run(" ")
            flag = paragraph.add_run(f"[{mark.flag}]".replace(" ", "\xa0"))
            flag.bold, flag.font.color.rgb = True, RGBColor.from_string(ink)
            flag._r.rPr.append(_element("shd", val="clear", fill=fill))
        elif paragraph._p.xpath("*[last()][self::w:fldSimple or self::w:bookmarkEnd]"):
            paragraph.add_run(",", style)
        elif paragraph.text[-1:].isdigit():  # or it would read as a power
            paragraph.add_run("\u202f")
        if number := self._numbers.get(note):
            again = paragraph.add_run(str(number), style)._r
            paragraph._p.append(_element("fldSimple", again, instr=f"NOTEREF _Ref{number} \\f \\h"))
            return
        number = self._numbers[note] = len(self._numbers) + 1
        paragraph._p.append(_element("bookmarkStart", id=number, name=f"_Ref{number}"))
        paragraph.add_run(style=style)._r.append(_element(f"{kind}Reference", id=number))
        paragraph._p.append(_element("bookmarkEnd", id=number))
        if self._notes is None:
            self._notes = _add_notes(self._document, kind)
        self._notes.append(_element(kind, body := _element("p"), id=number))
        written = Paragraph(body, self._document)
        written.style = f"{kind} text"
        written.add_run(style=style)._r.append(_element(f"{kind}Ref"))
        written.add_run(f" {_text(self._sentences[note])}")


def _text(text: str) -> str:
    return NOT_XML.sub("\ufffd", safe(text))


def _rows(table: SyntaxTreeNode) -> Rows:
    return [row.children for part in table.children for row in part.children]


def _needs(rows: Rows) -> list[tuple[int, int]]:
    """In characters: the least that each column can be read in, and what its longest line takes."""

    def words(node: SyntaxTreeNode) -> str:
        if node.type == "mark":
            return " [x_unsupported]0" if node.meta["mark"].flag else "00"
        return "\n" if node.type.endswith("break") else "".join(map(words, node.children)) or node.content

    needs = []
    for column in zip(*rows, strict=True):
        lines = [line for cell in column for line in words(cell.children[0]).split("\n")]
        longest = max(map(cell_len, lines))
        word = max(min(cell_len(word), 24) for line in lines for word in line.split(" "))
        word = max(word, min(24, 1 + max(map(cell_len, lines[0].split(" ")))))  # the header is bold
        needs.append((max(word, min(longest // 4, 16), 2), min(max(longest, 2), 70)))
    return needs


def _size(rows: Rows, room: float) -> float | None:
    """The largest type in which the table fits."""
    least = sum(least for least, _ in _needs(rows))
    return next((size for size in SIZES if least * size * LETTER + PADDING * len(rows[0]) <= room), None)


def _widths(rows: Rows, room: float, size: float) -> list[float]:
    """Each column gets its least, and what is left goes to those with long text."""
    least, most = ([n * size * LETTER + PADDING for n in each] for each in zip(*_needs(rows), strict=True))
    if sum(most) <= room or sum(least) >= room:
        widths = most if sum(most) <= room else least
        return [width * min(1.3, room / sum(widths)) for width in widths]
    share = (room - sum(least)) / (sum(most) - sum(least))
    return [low + (high - low) * share for low, high in zip(least, most, strict=True)]


def _element(name: str, /, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    element.extend(children)
    return element


def _add_notes(document: Any, kind: str) -> Any:
    """python-docx has no notes. Word expects the two rules that set them off to come first."""
    rules = enumerate(("separator", "continuationSeparator"), -1)
    notes = _element(
        f"{kind}s",
        *(
            _element(kind, _element("p", _element("r", _element(rule))), type=rule, id=at)
            for at, rule in rules
        ),
    )
    content = getattr(CONTENT_TYPE, f"WML_{kind.upper()}S")
    part = XmlPart(PackURI(f"/word/{kind}s.xml"), content, notes, document.part.package)
    document.part.relate_to(part, getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))
    return notes


def _set_styles(document: Any, language: str, note: str) -> None:
    styles, page = document.styles, document.sections[0]
    page.left_margin = page.right_margin = Cm(2.2)
    page.top_margin = page.bottom_margin = Cm(2)
    page._sectPr.insert(0, _element(f"{note}Pr", _element("numFmt", val="decimal")))
    for tag in styles.element.xpath("w:docDefaults//w:lang"):
        tag.set(qn("w:eastAsia" if language in ("ko", "ja", "zh") else "w:val"), language)
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Arial", Pt(6)
    styles["Normal"].font.size = Pt(10.5)
    grid = styles["Table Grid"].element
    for border in grid.xpath(".//w:tblBorders/*"):
        border.set(qn("w:color"), "C4C9D0")
    for margin in grid.xpath(".//w:tblCellMar/w:left | .//w:tblCellMar/w:right"):
        margin.set(qn("w:w"), "80")
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3"):
        styles[name].font.color.rgb = RGBColor(0x1F, 0x38, 0x5C)
        styles[name].element.rPr._remove_rFonts()
    styles["Heading 1"].paragraph_format.space_before = Pt(14)
    styles["Heading 1"].paragraph_format.space_after = Pt(4)
    cells = ((f"Table Text {size}", size, 2) for size in SIZES)
    for name, size, space in (*cells, (f"{note} text", 8.5, 1), ("Code", 9, 6)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=name == f"{note} text")
        style.base_style, style.font.size = styles["Normal"], Pt(size)
        shape = style.paragraph_format
        shape.space_before, shape.space_after, shape.line_spacing = Pt(space), Pt(space), 1
    styles["Code"].font.name = styles.add_style("Code Char", WD_STYLE_TYPE.CHARACTER).font.name = (
        "Courier New"
    )
    styles.add_style(f"{note} reference", WD_STYLE_TYPE.CHARACTER, builtin=True).font.superscript = True
    link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
    link.underline, link.color.rgb = True, RGBColor(0x0B, 0x5C, 0xAD)
