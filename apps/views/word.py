"""Markdown to a Word file, with Word's own headings, lists, tables, links and footnotes."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any, cast

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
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

from ...state.records import Claim
from . import markup, wording

EMBEDDED = re.compile(r"<(\d+)>")  # stands in the page for a model's text; in all other text "<" is escaped
NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}
ALIGNMENTS = {"text-align:right": WD_ALIGN_PARAGRAPH.RIGHT, "text-align:center": WD_ALIGN_PARAGRAPH.CENTER}
INDENT = Cm(0.65)


class WordFile:
    def __init__(self, title: str, language: str) -> None:
        self._document: Any = docx.Document()
        self._texts: list[list[Token]] = []
        self._notes: Any = None
        about, now = self._document.core_properties, datetime.now(UTC)
        about.title, about.author, about.comments = _text(title)[:250], "convener", ""
        about.last_modified_by, about.created, about.modified = "", now, now
        _set_styles(self._document, language)

    def embed(self, text: str, claims: Sequence[Claim] = (), top_heading: int = 2, prefix: str = "") -> str:
        """A model's text is parsed by itself, so that nothing in it reaches into the page around it."""
        self._texts.append(markup.tokens(text, claims, top_heading))
        return f"<{len(self._texts) - 1}>"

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
                self._inline(node, self._paragraph(style, depth))
            case "heading":
                self._inline(node, self._document.add_heading(level=int(node.tag[1]) - 1))
            case "fence" | "code_block":
                self._paragraph("Code", depth).add_run(_text(node.content).rstrip("\n"))
            case "blockquote":
                self._blocks(node, "Quote", depth + 1)
            case "bullet_list" | "ordered_list":
                self._list(node, depth + 1)
            case "table":
                self._table([row.children for part in node.children for row in part.children])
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

    def _table(self, rows: list[list[SyntaxTreeNode]]) -> None:
        table, page = self._document.add_table(0, len(rows[0]), "Table Grid"), self._document.sections[0]
        table.autofit, room = False, page.page_width - page.left_margin - page.right_margin
        needs = [max(_width(cell) for cell in column) for column in zip(*rows, strict=True)]
        for column, need in zip(table.columns, needs, strict=True):
            column.width = Emu(int(room * need / sum(needs)))
        for number, cells in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().extend([_element("cantSplit"), *[_element("tblHeader")] * (not number)])
            for node, cell in zip(cells, row.cells, strict=True):
                (paragraph,) = cell.paragraphs
                paragraph.style = self._document.styles["Table Text"]
                paragraph.alignment = ALIGNMENTS.get(str(node.attrs.get("style")))
                self._inline(node, paragraph, () if number else ("bold",))
                if not number:
                    paragraph.paragraph_format.keep_with_next = True
                    cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill="EEF1F5"))
        self._paragraph("Table Text", 0)  # two tables with nothing between them would merge

    def _inline(self, parent: SyntaxTreeNode, paragraph: Any, emphasis: Sequence[str] = ()) -> None:
        for node in parent.children:
            if node.type == "claim":
                self._footnote(cast(Claim, node.meta), paragraph)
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

    def _footnote(self, claim: Claim, paragraph: Any) -> None:
        if self._notes is None:
            self._notes = _add_footnotes(self._document)
        number = len(self._notes) - 1
        if paragraph.text[-1:].isdigit():  # or it would read as a power
            paragraph.add_run("\xa0")
        paragraph.add_run(style="footnote reference")._r.append(_element("footnoteReference", id=number))
        if claim["status"] == "unsupported":
            paragraph.add_run(" ")
            flag = paragraph.add_run("[unsupported]").font
            flag.bold, flag.highlight_color = True, WD_COLOR_INDEX.YELLOW
        self._notes.append(_element("footnote", body := _element("p"), id=number))
        note = Paragraph(body, self._document)
        note.style = "footnote text"
        note.add_run(style="footnote reference")._r.append(_element("footnoteRef"))
        note.add_run(f" {claim['status'].capitalize()}. ").bold = claim["status"] != "supported"
        quotes = (
            f"“{' '.join(each['quote'].split())}” ({wording.place(each)})" for each in claim["evidence"]
        )
        note.add_run(_text(" ".join(filter(None, (claim["why"], *quotes)))))


def _text(text: str) -> str:
    return NOT_XML.sub("\ufffd", wording.safe(text))


def _width(cell: SyntaxTreeNode) -> float:
    """Room for its longest word, and some more for a long text."""
    text = cell.children[0].content if cell.children else ""
    return 3 + max(min(cell_len(text), 60) * 0.6, *(min(cell_len(word), 20) for word in text.split(" ")))


def _element(name: str, /, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    element.extend(children)
    return element


def _add_footnotes(document: Any) -> Any:
    """python-docx has no footnotes. Word expects the two rules that set them off to come first."""
    rules = enumerate(("separator", "continuationSeparator"), -1)
    notes = _element(
        "footnotes",
        *(
            _element("footnote", _element("p", _element("r", _element(rule))), type=rule, id=at)
            for at, rule in rules
        ),
    )
    part = XmlPart(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    return notes


def _set_styles(document: Any, language: str) -> None:
    styles, page = document.styles, document.sections[0]
    page.left_margin = page.right_margin = Cm(2.4)
    for tag in styles.element.xpath("w:docDefaults//w:lang"):
        tag.set(qn("w:eastAsia" if language in ("ko", "ja", "zh") else "w:val"), language)
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Calibri", Pt(6)
    styles["Title"].font.size = Pt(20)
    for name, size, space in (("Table Text", 9.5, 2), ("footnote text", 8.5, 1), ("Code", 9, 6)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=name == "footnote text")
        style.base_style, style.font.size = styles["Normal"], Pt(size)
        shape = style.paragraph_format
        shape.space_before, shape.space_after, shape.line_spacing = Pt(space), Pt(space), 1
    styles["Code"].font.name = styles.add_style("Code Char", WD_STYLE_TYPE.CHARACTER).font.name = (
        "Courier New"
    )
    styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER, builtin=True).font.superscript = True
    link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
    link.underline, link.color.rgb = True, RGBColor(0x0B, 0x5C, 0xAD)
