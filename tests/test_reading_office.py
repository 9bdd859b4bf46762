"""Documents, sheets and slides read as their own programs show them."""

import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
import xlwt
from convener.state.errors import InputError
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock
from openpyxl.styles import Font, PatternFill
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from samples import doc, documents_of, docx, open_document, paragraph, run, saved, text_of, warned, zipped

WHITE = '<w:color w:val="FFFFFF"/>'


def rewritten(data, changes):
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {name: archive.read(name) for name in archive.namelist()}
    for old, new in changes.items():
        members = {name: content.replace(old, new) for name, content in members.items()}
    return zipped(members)


def style(name, properties, kind="text"):
    return f'<style:style style:name="{name}" style:family="{kind}"><style:{kind}-properties {properties}/></style:style>'


PRICES = {
    "a.docx": docx(
        "<w:p>"
        + run("Pay ", "<w:i/>")
        + run("hidden ", "<w:vanish/>")
        + run("styled ", '<w:rStyle w:val="Note"/>')
        + run("white ", WHITE)
        + run("tiny ", '<w:sz w:val="2"/>')
        + run("40", "<w:dstrike/>")
        + run("65 a m", '<w:rStyle w:val="Note"/><w:vanish w:val="0"/>')
        + run("2", '<w:vertAlign w:val="superscript"/>')
        + "</w:p>",
        styles='<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style><w:style w:styleId="Note"><w:basedOn w:val="Base"/></w:style>',
    ),
    "a.odt": open_document(
        "text",
        '<text:p>Pay <text:span text:style-name="H">hidden </text:span><text:span text:style-name="W">white </text:span>'
        '<text:span text:style-name="S">40</text:span>65 a m<text:span text:style-name="R">2</text:span></text:p>',
        style("H", 'text:display="none"')
        + style("W", 'fo:color="#ffffff"')
        + style("S", 'style:text-line-through-style="solid"')
        + style("R", 'style:text-position="super 58%"'),
    ),
    "a.rtf": rb"{\rtf1{\colortbl;\red255\green255\blue255;}{\i Pay }\v hidden \v0 \cf1 white \cf0 {\deleted 30}{\strike 40}{\b 65 a m}{\super 2}\par}",
    "a.doc": doc(
        [
            ("Pay ", b"\x36\x08\x01"),
            ("hidden ", b"\x3c\x08\x81"),
            ("white ", b"\x70\x68\xff\xff\xff\x00"),
            ("30", b"\x00\x08\x01"),
            ("40", b"\x37\x08\x01"),
            ("65 a m", b"\x35\x08\x01"),
            ("2\r", b"\x48\x2a\x01"),
        ]
    ),
}


@pytest.mark.parametrize("name", PRICES)
def test_hidden_text_goes_and_struck_and_raised_text_is_marked(name):
    text, warnings = warned(name, PRICES[name])
    assert text == "Pay ~~40~~65 a m^2" and "hidden text" in warnings and "struck out" in warnings


def test_a_word_file_is_known_by_its_content():
    assert {warned("a.doc", data)[0] for data in PRICES.values()} == {"Pay ~~40~~65 a m^2"}
    assert text_of("a.doc", "<html><p>Saved as a page") == "Saved as a page"


def test_white_text_on_a_shade_is_read():
    shade = '<w:shd w:val="clear" w:fill="003366"/>'
    cell = f"<w:tbl><w:tr><w:tc><w:tcPr>{shade}</w:tcPr><w:p>{run('Cell', WHITE)}</w:p></w:tc></w:tr></w:tbl>"
    assert (
        text_of("a.docx", docx(f"<w:p><w:pPr>{shade}</w:pPr>{run('Band', WHITE)}</w:p>{cell}"))
        == "Band\n\nCell"
    )


INK = rb"{\rtf1{\colortbl;\red255\green255\blue255;\red0\green51\blue102;}"
ROW = rb"\trowd\clcbpat2\cellx900\cellx1800\clcbpat1\cellx2700"
CELLS = rb"\pard\intbl\cf1 Seen\cell bare\cell pale\cell"


def doc_row(shades, colour=b"\x70\x68\xff\xff\xff\x00"):
    """One run crosses all its cells."""
    cell, edges = b"\x16\x24\x01", b"\x08\xd6\x0a\x00\x03\x00\x00\x00\x04\x00\x08\x00\x0c"
    return doc(
        [("Seen\abare\apale\a\a", colour), ("End\r", b"")],
        [cell] * 3 + [cell + b"\x17\x24\x01" + edges + shades, b""],
    )


SHADED = {
    "rtf": INK + ROW + CELLS + rb"\row\pard\plain End\par}",
    "rtf, with the row defined last": INK + CELLS + ROW + rb"\row\pard\plain End\par}",
    "doc": doc_row(
        b"\x12\xd6\x1e"
        + b"".join(
            b"\0\0\0\xff" + bytes.fromhex(back) + b"\0\0" for back in ("00336600", "000000ff", "ffffff00")
        )
    ),
    "doc of Word 97": doc_row(b"\x09\xd6\x06\x20\x01\x00\x00\x00\x01", colour=b"\x42\x2a\x08"),
}


@pytest.mark.parametrize("way", SHADED)
def test_white_text_in_an_old_table_is_read_only_on_a_shade(way):
    text, warnings = warned("a.doc", SHADED[way])
    assert re.findall(r"\w+", text) == ["Seen", "End"] and "hidden text" in warnings


def test_white_text_whose_shade_is_not_known_is_left_out_and_said():
    text, warnings = warned("a.doc", doc_row(b"\x3a\x56\x0f\x00"))
    assert text == "End" and "may or may not shade it" in warnings


def test_a_shade_in_rtf_lasts_for_its_paragraph_or_its_group():
    body = rb"\cf1\cbpat2 Band {\cf2 navy}\par\pard white {\highlight2 Marked} white\par}"
    assert warned("a.rtf", INK + body)[0] == "Band\n\nMarked"


def test_words_signs_and_wrappers_lose_nothing_and_deleted_rows_go():
    def row(*texts, properties=""):
        return f"<w:tr>{properties}{''.join(f'<w:tc>{paragraph(text)}</w:tc>' for text in texts)}</w:tr>"

    signs = '<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:t>1</w:t><w:noBreakHyphen/><w:t>2</w:t></w:r>'
    ruby = f"<w:r><w:ruby><w:rt>{run('にち')}</w:rt><w:rubyBase>{run('日')}</w:rubyBase></w:ruby></w:r>"
    rows = row("A", "B") + row("0", "0", properties="<w:trPr><w:del/></w:trPr>")
    rows += f"<w:sdt><w:sdtContent>{row('1', '2')}</w:sdtContent></w:sdt>"
    data = docx(f"<w:p>{signs}{ruby}</w:p><w:tbl>{rows}</w:tbl>")
    assert text_of("a.docx", data) == "≥1-2日\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_words_form_fields_and_margins_are_read():
    def field(data):
        return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'

    choice = field(
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Passed"/><w:listEntry w:val="Failed"/></w:ddList>'
    )
    box = field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')
    header = paragraph("4471", after=f"<w:r><w:tab/></w:r>{run('12 March')}{run('x', '<w:vanish/>')}")
    text, _ = warned("a.docx", docx(f"<w:p>{box}{choice}</w:p>", header1=header))
    assert text == "Page header: 4471 12 March\n\n[x] Failed"


@pytest.mark.parametrize(
    ("kind", "start", "label"),
    [
        ("chineseCounting", 3, "三"),
        ("japaneseCounting", 14, "十四"),
        ("chineseCountingThousand", 105, "一百零五"),
        ("decimalEnclosedCircle", 2, "②"),
        ("ganada", 2, "나"),
        ("decimalZero", 7, "07"),
        ("upperRoman", 9, "IX"),
    ],
)
def test_a_clause_is_numbered_in_its_own_script(kind, start, label):
    level = f'<w:lvl w:ilvl="0"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="第%1条"/></w:lvl>'
    lists = f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    data = docx(paragraph("Rent", '<w:numPr><w:numId w:val="1"/></w:numPr>'), numbering=lists)
    assert text_of("a.docx", data) == f"第{label}条 Rent"


FORMATS = [
    (0, '"Yes";"Yes";"No"', "No", "0"),
    (-500, '#,##0 "DR";#,##0 "CR"', "500 CR", "-500"),
    (-5, "0;[Red]0", "-5", "-5"),
    (1234.567, "#,##0.00 [$€-407]", "1,234.57 €", "1234.567"),
    (0.12, "0%", "12%", "0.12"),
    (12000, '$#,##0,"K"', "$12K", "12000"),
    (12000, '#,##0"원"', "12,000원", "12000"),
    (-300, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "$(300)", "-300"),
    (421, "00000", "00421", "421"),
    (3, '0 "days"', "3 days", "3"),
    (True, "General", "TRUE", "true"),
    (date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01", "2024-02-01"),
    (date(2024, 2, 1), "mmm-yy", "2024-02", "2024-02-01"),
    (datetime(2024, 2, 1, 13, 5), "m/d/yy h:mm", "2024-02-01 13:05", "2024-02-01 13:05:00"),
    (45352, "[$-F800]dddd\\, mmmm dd\\, yyyy", "2024-03-01", "2024-03-01"),
    (45352, '[$-411]ggge"年"m"月"', "2024-03", "2024-03-01"),
    (time(7, 15), "h:mm", "07:15", "07:15:00"),
    (38.5 / 24, "[h]:mm", "38:30", "38:30:00"),
]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls"])
def test_a_cell_is_shown_by_its_format_and_kept_without_it(name):
    book, old = Workbook(), xlwt.Workbook()
    old_sheet = old.add_sheet("Sheet")
    for at, (value, code, *_) in enumerate(FORMATS):
        book.active.cell(at + 1, 1, value).number_format = code
        old_sheet.write(at, 0, value, xlwt.easyxf(num_format_str=code))
    (sheet,) = documents_of(name, saved(book.save if name == "a.xlsx" else old.save))
    assert sheet["text"].split("\n") == [shown for _, _, shown, _ in FORMATS]
    assert sheet["cells"].splitlines() == [f"{n},{row[3]}" for n, row in enumerate(FORMATS, 1)]


@pytest.mark.parametrize(
    ("code", "value"), [(14, "2024-03-01"), (31, "2024-03-01"), (71, "2024-03-01"), (32, "00:00:00")]
)
def test_a_serial_number_is_read_by_a_format_that_the_file_only_numbers(code, value):
    (book := Workbook()).active.cell(1, 1, 45352).number_format = "mm-dd-yy"
    data = rewritten(saved(book.save), {b'numFmtId="14"': b'numFmtId="%d"' % code})
    assert documents_of("a.xlsx", data)[0]["cells"] == f"1,{value}\r\n"


@pytest.mark.parametrize(("null_date", "serial"), [("1899-12-30", 45352), ("1904-01-01", 43890)])
def test_a_serial_number_with_a_date_format_is_a_date_in_ods(null_date, serial):
    styles = '<date-style style:name="N"/><style:style style:name="D" style:data-style-name="N"/>'
    cells = (
        f'<table:table-cell table:style-name="D" office:value="{serial}"><text:p>03/01/24</text:p></table:table-cell>'
        f'<table:table-cell table:style-name="D" office:value="{serial}.75"/><table:table-cell office:value="7"/>'
    )
    body = (
        f'<table:calculation-settings><table:null-date table:date-value="{null_date}"/></table:calculation-settings>'
        f'<table:table table:name="A"><table:table-row>{cells}</table:table-row></table:table>'
    )
    (sheet,) = documents_of("a.ods", open_document("spreadsheet", body, styles))
    assert sheet["text"] == "| 2024-03-01 | 2024-03-01 18:00:00 | 7 |"
    assert sheet["cells"] == "1,2024-03-01,2024-03-01 18:00:00,7\r\n"


STOCK = [["Stock"], [], ["Depot", "Cost", "Item", "Count"], ["Arden", 1, "Boots", 12], [None, 1, "Caps", 4], ["Old", 1, "Oil", 9], ["Brook", 1, "Rope", 7]]  # fmt: skip


def stock_xlsx():
    sheet = (book := Workbook()).active
    for row in STOCK:
        sheet.append(row)
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("A4:A5")
    sheet.row_dimensions[6].hidden = sheet.column_dimensions["B"].hidden = True
    sheet["D7"].font, sheet["E7"], sheet["E7"].font = Font(strike=True), "white", Font(color="FFFFFF")
    sheet["A3"].font, sheet["A3"].fill = Font(color="FFFFFF"), PatternFill("solid", fgColor="003366")
    return saved(book.save)


def stock_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet", cell_overwrite_ok=True)
    for at, row in enumerate(STOCK):
        for column, value in enumerate(row):
            sheet.write(at, column, value)
    sheet.merge(0, 0, 0, 3)
    sheet.merge(3, 4, 0, 0)
    sheet.row(5).hidden = sheet.col(1).hidden = True
    sheet.write(6, 3, 7, xlwt.easyxf("font: struck_out on"))
    sheet.write(6, 4, "white", xlwt.easyxf("font: colour white"))
    return saved(book.save)


def stock_ods():
    extras = {
        "Stock": 'table:number-columns-spanned="4"',
        "Arden": 'table:number-rows-spanned="2"',
        7: 'table:style-name="S"',
    }

    def cell(value):
        number = f'office:value="{value}"' if isinstance(value, int) else ""
        shown = (
            f"<table:table-cell {number} {extras.get(value, '')}><text:p>{value}</text:p></table:table-cell>"
        )
        return shown if value else "<table:covered-table-cell/>"

    hidden = 'table:visibility="collapse"'
    rows = "".join(
        f"<table:table-row {hidden * ('Old' in row)}>{''.join(map(cell, row))}</table:table-row>"
        for row in STOCK
    )
    rows += '<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="999"/></table:table-row>'
    body = f'<table:table table:name="Sheet"><table:table-column/><table:table-column {hidden}/>{rows}</table:table>'
    return open_document("spreadsheet", body, style("S", 'style:text-line-through-style="solid"'))


@pytest.mark.parametrize(
    ("name", "make"), [("a.xlsx", stock_xlsx), ("a.xls", stock_xls), ("a.ods", stock_ods)]
)
def test_a_sheet_repeats_merged_labels_and_loses_what_is_hidden(name, make):
    warnings = []
    assert documents_of(name, make(), warnings.append) == [
        {
            "name": f"{name}, sheet Sheet",
            "text": "Stock\n\n| Depot | Item | Count |\n| Arden | Boots | 12 |\n| Arden | Caps | 4 |\n| |\n| Brook | Rope | ~~7~~ |",
            "cells": "1,Stock,,\r\n,\r\n3,Depot,Item,Count\r\n4,Arden,Boots,12\r\n5,Arden,Caps,4\r\n7,Brook,Rope,\r\n",
        }
    ]
    assert "columns of sheet Sheet, rows of sheet Sheet" in warnings[0]


def test_a_merged_amount_counts_once_and_a_cell_may_be_struck_in_part():
    sheet = (book := Workbook()).active
    sheet.append([CellRichText(TextBlock(InlineFont(strike=True), "40"), "65"), 500])
    sheet.append([timedelta(hours=30)])
    sheet.merge_cells("B1:B2")
    assert warned("a.xlsx", saved(book.save))[0] == "| ~~40~~65 | 500 |\n| 30:00:00 |  |"


def test_a_strict_workbook_and_an_escaped_line_break_are_read():
    (book := Workbook()).active.append(["one@two", 2])
    changes = {
        b"one@two": b"one_x000D_two",
        b"schemas.openxmlformats.org/spreadsheetml/2006/main": b"purl.oclc.org/ooxml/spreadsheetml/main",
        b"schemas.openxmlformats.org/officeDocument/2006/relationships": b"purl.oclc.org/ooxml/officeDocument/relationships",
    }
    (sheet,) = documents_of("a.xlsx", rewritten(saved(book.save), changes))
    assert (sheet["text"], sheet["cells"]) == ("| one two | 2 |", '1,"one\ntwo",2\r\n')


def test_a_sheet_that_spans_too_much_is_refused():
    sheet = (book := Workbook()).active
    for row in range(1, 1000):
        sheet.cell(row, 16_000, 1)
    with pytest.raises(InputError, match="spans over 10,000,000 cells"):
        documents_of("a.xlsx", saved(book.save))


def test_a_web_page_that_is_called_xls_is_read():
    text, warning = warned("a.xls", "<table><tr><td>A<td>B<tr><td>1<td>2</table>")
    assert text.endswith("| 1 | 2 |") and "cannot be queried" in warning


def test_excels_xml_of_2003_is_refused_by_name():
    cells = "<Cell><Data>3</Data></Cell><Cell><Data>12</Data></Cell>"
    with pytest.raises(InputError, match="XML format of 2003"):
        documents_of("a.xls", f'<?xml version="1.0"?><Workbook><Table><Row>{cells}</Row></Table></Workbook>')


def blank_slide():
    deck = Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6])


def chart_deck(figures):
    deck, slide = blank_slide()
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, figures)
    return saved(deck.save)


def test_a_chart_shows_its_groups_dates_and_percentages():
    dated, grouped = CategoryChartData(number_format="0.0%"), CategoryChartData()
    dated.categories = [date(2025, 1, 1), date(2025, 2, 1)]
    dated.add_series("Churn", [0.045, None])
    for year in ("2023", "2024"):
        group = grouped.add_category(year)
        for season in ("Spring", "Autumn"):
            group.add_sub_category(season)
    grouped.add_series("Count", [1, 2, 3, 4])
    assert text_of("a.pptx", chart_deck(dated)) == "|  | Churn |\n| --- | --- |\n| 2025-01-01 | 4.5% |"
    assert text_of("a.pptx", chart_deck(grouped)).endswith(
        "| 2023 Autumn | 2 |\n| 2024 Spring | 3 |\n| 2024 Autumn | 4 |"
    )


def test_a_chart_in_word_is_read_in_its_place():
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["May"]
    figures.add_series("Share", [0.3])
    chart = '<w:r><w:drawing><c:chart xmlns:c="c" xmlns:r="r" r:id="a"/></w:drawing></w:r>'
    file = io.BytesIO(docx(f"{paragraph('Before')}<w:p>{chart}</w:p>{paragraph('After')}"))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(
            "word/_rels/document.xml.rels",
            '<Relationships><Relationship Id="a" Target="charts/a.xml"/></Relationships>',
        )
        archive.writestr("word/charts/a.xml", figures.xml_bytes(XL_CHART_TYPE.PIE))
    assert (
        text_of("a.docx", file.getvalue()) == "Before\n\n|  | Share |\n| --- | --- |\n| May | 30% |\n\nAfter"
    )


def test_a_slides_boxes_are_read_by_their_places():
    deck, slide = blank_slide()
    for left, top, text in [
        (200, 100, "Bid 2\nfirm"),
        (0, 100, "Bid 1"),
        (200, 0, "Birch"),
        (0, 5, "Alder"),
        (0, 300, "End"),
    ]:
        slide.shapes.add_textbox(left, top, 150, 50).text = text
    assert text_of("a.pptx", saved(deck.save)) == "Alder\n\nBid 1\n\nBirch\n\nBid 2\nfirm\n\nEnd"


def test_what_a_show_does_not_show_is_left_out():
    deck, hidden = blank_slide()
    hidden.element.set("show", "0")
    hidden.shapes.add_textbox(0, 0, 9, 9).text = "Old price"
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    boxes = [slide.shapes.add_textbox(left, 0, 9, 9) for left in (0, -99, 20, 40)]
    for box, text in zip(boxes, ["New price", "Beside", "Unseen", "White"], strict=True):
        box.text = text
    boxes[2].element.nvSpPr.cNvPr.set("hidden", "1")
    boxes[3].text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    text, warnings = warned("a.pptx", saved(deck.save))
    assert text == "New price" and "hidden shapes, hidden text, slide 1, text beside a slide" in warnings
    slide.background.fill.solid()
    assert warned("a.pptx", saved(deck.save))[0] == "New price\n\nWhite"


def test_a_box_that_holds_an_equation_keeps_its_words():
    deck, slide = blank_slide()
    (box := slide.shapes.add_textbox(0, 0, 9, 9)).text = "Up to 1,250 "
    box.text_frame.paragraphs[0]._p.append(
        parse_xml('<m xmlns="m"><oMath><t>m</t><sup><t>3</t></sup></oMath></m>')
    )
    slide.shapes._spTree.append(
        both := parse_xml('<AlternateContent xmlns="mc"><Choice/></AlternateContent>')
    )
    both[0].append(box.element)
    assert warned("a.pptx", saved(deck.save))[0] == "Up to 1,250 m^3"
