"""Files to text."""

import io
import subprocess
import sys
from datetime import datetime
from email.message import EmailMessage
from pathlib import Path

import pytest
from convener.services.readers import load, read_data
from convener.services.readers.files import decode
from convener.state import limits
from convener.state.errors import InputError
from openpyxl import Workbook
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdfium2 import PdfDocument

from samples import at, documents_of, docx, drawn, epub, folder, paragraph, pdf, run, saved, text_of, zipped


def test_importing_the_readers_loads_no_parser():
    parsers = {
        "bs4",
        "chardet",
        "lxml",
        "anydoc",
        "numpy",
        "rapidocr",
        "pypdfium2",
        "pptx",
        "pypdf",
        "langchain_core",
    }
    code = f"import sys, convener.services.readers; sys.exit(sorted({parsers} & set(sys.modules)) or None)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Tool,,Shelf\nDrill,cordless,Top\nSaw,hand,Bottom"),
        ("a.csv", "Tool;Fee, EUR\nDrill;4,50\n"),
        ("a.csv", "Comment\nToo dear, too far\nGood range"),
        ("a.py", "\n\ndef f():\n\treturn  1  \n"),
        ("a.json", '{"café": [1]}'),
        ("LICENSE", "Permission is granted.\n"),
    ],
)
def test_a_text_file_stays_its_own_lines(name, text):
    assert read_data(name, text.encode(), pytest.fail) == [{"name": name, "text": text}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_read_without_a_warning(encoding):
    assert decode("Café open\r\nat nine\r".encode(encoding), "a", pytest.fail) == "Café open\nat nine\n"


def test_a_legacy_encoding_is_read_and_named():
    warnings, text = [], "人工知能は私たちを幸せにするでしょうか。"
    assert text_of("a.txt", text.encode("cp932"), warnings.append) == text
    assert "a.txt is not UTF-8, and was read as CP932" in warnings[0]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.bin", bytes(range(256)), "not text"),
        ("a.txt", b" \n", "no text"),
        ("a.xlsx", b"", "it is empty"),
        ("a.pages", b"x", "Save it as .docx"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "needs a password"),
        ("a.pdf", pdf(["Hidden"], password="sesame"), "needs a password"),
        ("a.pdf", pdf([""]), "no text"),
        *(
            (f"a.{kind}", b"damaged", "cannot be read")
            for kind in ("pdf", "docx", "xlsx", "pptx", "epub", "doc", "ods", "png")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_in_one_line(name, data, cause):
    with pytest.raises(InputError, match=rf"^{name}: .*{cause}.*\Z"):
        read_data(name, data, pytest.fail)


def test_a_large_file_is_refused_before_it_is_opened(monkeypatch):
    with Path("a.txt").open("wb") as file:
        file.truncate(60_000_000)
    monkeypatch.setattr(Path, "open", None)
    with pytest.raises(InputError, match="larger than 40 MB"):
        load([Path("a.txt")], id, pytest.fail)
    with pytest.raises(InputError, match="larger than 40 MB"):
        read_data("a.txt", bytes(60_000_000), pytest.fail)


@pytest.mark.parametrize("kind", ["docx", "xlsx", "pptx", "epub"])
def test_a_zip_is_refused_by_what_it_unpacks_to(kind, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacked file is larger than 1 MB"):
        documents_of(f"a.{kind}", zipped({"word/document.xml": "x" * 2 * 10**6}), pytest.fail)


def test_markup_has_a_lower_limit_whatever_it_is_called():
    with pytest.raises(InputError, match="markup is larger than 20 MB"):
        read_data("a.docx", zipped({"a.png": "<p/>" * 6 * 10**6}), pytest.fail)


def test_a_pdf_is_read_by_page_with_progress():
    events, warnings = [], []
    docs = folder({"offer.pdf": pdf(["First page", "", "Parking costs\nnine euros"], password="")})
    assert load([docs], events.append, warnings.append) == [
        {"name": "offer.pdf", "text": "First page", "page": 1},
        {"name": "offer.pdf", "text": "Parking costs\nnine euros", "page": 3},
    ]
    assert [event["done"] for event in events if event["text"] == "Reading offer.pdf"] == [1, 2, 3]
    assert len(warnings) == 1 and "no text on page 2" in warnings[0]


def test_a_pdf_is_known_without_its_suffix():
    assert text_of("https://a.example/get?id=3", pdf(["Hello"])) == "Hello"


def test_a_bad_page_costs_no_other_page(monkeypatch):
    monkeypatch.setattr(limits, "PDF_PAGE_BYTES", 1000)
    warnings = []
    assert text_of("a.pdf", pdf(["x" * 2000, "Good"]), warnings.append) == "Good"
    assert "oversized page 1" in warnings[0]


def cells(rows):
    return "".join(
        at(50 + 100 * column, 700 - 20 * row, text)
        for row, line in enumerate(rows)
        for column, text in enumerate(line)
    )


@pytest.mark.parametrize("rules", [[], [715, 695, 675, 655], [715, 695, 655]], ids=["none", "all", "some"])
def test_a_pdfs_table_keeps_its_columns_and_its_place(rules):
    grid = "".join(f"45 {y} m 345 {y} l S " for y in rules)
    grid += "".join(f"{x} 655 m {x} 715 l S " for x in (45, 145, 245, 345) if rules)
    rows = [["State", "Permits", "Sales"], ["New York", "", "23,022"], ["Ohio", "18,870", "7"]]
    assert text_of("a.pdf", drawn([at(50, 750, "Before") + grid + cells(rows) + at(50, 600, "After")])) == (
        "Before\n\n| State | Permits | Sales |\n| --- | --- | --- |\n"
        "| New York |  | 23,022 |\n| Ohio | 18,870 | 7 |\n\nAfter"
    )


def down(x, text):
    return f"BT /Down 10 Tf {x} 700 Td <{text.encode('utf-16-be').hex()}> Tj ET "


@pytest.mark.parametrize(
    ("commands", "text"),
    [
        (at(50, 700, "a") + at(50, 688, "b") + at(300, 700, "c") + at(300, 688, "d"), "a | c\nb | d"),
        (at(50, 700, "Tall hill") + at(50.3, 700, "Tall hill"), "Tall hill"),
        (at(50, 700, "750") + at(66.7, 704, "1", size=6), "750^1"),
        ("BT /F 10 Tf 0 1 -1 0 50 300 Tm (Up the side) Tj ET", "Up the side"),
        (at(50, 700, "cba", font="Hebrew") + at(20, 700, "12"), "אבג 12"),
    ],
    ids=["columns", "doubled", "footnote", "turned", "hebrew"],
)
def test_a_pdfs_letters_come_in_the_order_of_reading(commands, text):
    assert text_of("a.pdf", drawn([commands])) == text


def test_vertical_text_is_read_or_its_missing_font_is_named():
    data = drawn([down(500, "縦書きの文") + down(480, "二行目")])
    if PdfDocument(data)[0].get_textpage().count_chars():  # this machine has a Japanese font
        assert text_of("a.pdf", data) == "縦書きの文\n二行目"
    else:
        with pytest.raises(InputError, match="vertical text in a font that is not installed"):
            text_of("a.pdf", data)


def test_a_pdfs_form_and_comments_are_read():
    fields = ["/FT /Tx /T (Name) /V (Alice)", "/FT /Btn /T (a) /TU (Agreed) /V /Yes", "/FT /Tx /T (Empty)"]
    assert text_of("a.pdf", drawn([at(50, 700, "Form")], fields=fields, comment="Too dear")) == (
        "Form\n\nForm field Name: Alice\nForm field Agreed: ticked\nComment: Too dear"
    )


def test_word_keeps_its_tables_boxes_notes_and_comments():
    rows = (f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>" for a, b in ["AB", "12"])
    box = f"<w:r><w:pict><v:shape><v:textbox><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></v:textbox></v:shape></w:pict></w:r>"
    marks = '<w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:commentReference w:id="0"/></w:r>'
    data = docx(
        paragraph("Rules", '<w:pStyle w:val="Heading1"/>')
        + paragraph("Bring badges", after=marks)
        + paragraph("Table", after='<w:fldSimple w:instr="SEQ"><w:r><w:t> 4</w:t></w:r></w:fldSimple>' + box)
        + f"<w:tbl>{''.join(rows)}</w:tbl>",
        footnotes=f'<w:footnote w:id="2">{paragraph("Blue ones")}</w:footnote>',
        comments=f'<w:comment w:id="0" w:initials="AB">{paragraph("Why?")}</w:comment>',
        header1=paragraph("Draft"),
        styles='<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/></w:style>',
    )
    assert text_of("a.docx", data).split("\n\n") == [
        "Page header: Draft",
        "# Rules",
        "Bring badges[note 1][comment AB1]",
        "Table 4",
        "Boxed",
        "| A | B |\n| --- | --- |\n| 1 | 2 |",
        "## Notes",
        "1. Blue ones",
        "## Comments",
        "[comment AB1] Why?",
    ]


def test_words_clauses_keep_their_numbers():
    def listed(level):
        return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'

    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for n, (start, style, label) in enumerate(
            [(14, "decimal", "%1."), (1, "decimal", "%1.%2"), (4, "lowerRoman", "(%3)")]
        )
    )
    heading = '<w:pStyle w:val="Heading1"/>'
    body = [("Data", heading), ("Kept", listed(1)), ("Aside", ""), ("Sold", listed(1)), ("Abroad", listed(2))]
    data = docx(
        "".join(paragraph(*each) for each in [*body, ("Fees", heading), ("Due", listed(1))]),
        numbering=f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        styles=f'<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:pPr>{listed(0)}</w:pPr></w:style>',
    )
    assert text_of("a.docx", data) == (
        "# 14. Data\n\n14.1 Kept\n\nAside\n\n14.2 Sold\n  (iv) Abroad\n\n# 15. Fees\n\n15.1 Due"
    )


def test_an_equation_is_latex():
    data = docx(paragraph("So", after=run(" ") + "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>"))
    assert text_of("a.docx", data) == "So $x$"


def test_a_sheet_has_its_name_and_row_n_on_line_n():
    book, warnings = Workbook(), []
    sheet = book.active
    sheet.title = "Fees"
    rows = [["Price list"], [], ["Tool", "Fee", "Since"], ["Drill |\nbits", 4.5, datetime(2024, 2, 1)], []]
    for row in [*rows, ["Tax", 0.19], ["Sum", "=B4*2"], [], ["Shop", "Code"], ["Mill", 421]]:
        sheet.append(row)
    for place, style in {"B4": "#,##0.00 [$€-407]", "B6": "0%", "B10": "00000"}.items():
        sheet[place].number_format = style
    book.create_sheet("Empty")
    book.create_sheet("Secret").sheet_state = "hidden"
    book["Secret"].append(["Wages"])
    (entry,) = read_data("book.xlsx", saved(book.save), warnings.append)
    assert entry["name"] == "book.xlsx, sheet Fees"
    assert entry["text"].split("\n") == [
        "Price list",
        "",
        "| Tool | Fee | Since |",
        "| Drill \\| bits | 4.50 € | 2024-02-01 |",
        "| |",
        "| Tax | 19% |  |",
        "| Sum | =B4*2 |  |",
        "",
        "| Shop | Code |",
        "| Mill | 00421 |",
    ]
    assert "formulas' results" in warnings[0] and "does not show: sheet Secret" in warnings[1]


def test_a_slide_is_a_page_with_its_tables_charts_and_notes():
    deck, warnings, box = Presentation(), [], (0, 0, 99, 99)
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Plan"
    first.shapes.add_group_shape().shapes.add_textbox(*box).text = "Grouped"
    first.notes_slide.notes_text_frame.text = "Speak up"
    for cell, text in zip(second.shapes.add_table(2, 2, *box).table.iter_cells(), "AB12", strict=True):
        cell.text = text
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Loans", [31])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, *box, figures)
    second.shapes.add_picture(io.BytesIO(saved(lambda file: Image.new("1", (1, 1)).save(file, "PNG"))), 0, 0)
    one, two = read_data("a.pptx", saved(deck.save), warnings.append)
    assert one == {"name": "a.pptx", "page": 1, "text": "# Plan\n\nGrouped\n\nNotes: Speak up"}
    assert two["page"] == 2 and "| 1 | 2 |" in two["text"] and "| May | 31 |" in two["text"]
    assert len(warnings) == 1 and "without its images." in warnings[0]


def test_a_book_is_read_in_its_own_order_past_a_lost_chapter():
    warnings, data = [], epub({"a": "<p>End</p>", "b": "<h1>Start</h1>"}, ["b", "lost", "a"])
    assert text_of("a.epub", data, warnings.append) == "# Start\n\nEnd"
    assert "damaged chapter book/text/lost" in warnings[0]


def test_a_locked_book_is_refused():
    lock = {"META-INF/encryption.xml": '<a><CipherReference URI="book/text/a%20.xhtml"/></a>'}
    with pytest.raises(InputError, match="DRM"):
        read_data("a.epub", epub({"a": "x"}, ["a"], lock), pytest.fail)


def test_an_email_is_read_once_with_what_it_forwards_and_names_its_attachments():
    mail, earlier, warnings = EmailMessage(), EmailMessage(), []
    earlier["Subject"] = "Offer"
    earlier.set_content("Größe 9", charset="latin-1")
    mail["Subject"], mail["From"] = "Café", "Zoë <zoe@a.example>"
    mail.set_content("See below")
    mail.add_alternative("<p>See <b>below</b></p>", subtype="html")
    mail.add_attachment(earlier)
    mail.add_attachment(b"x", "application", "pdf", filename="terms.pdf")
    assert read_data("a.eml", bytes(mail), warnings.append)[0]["text"] == (
        "# Café\n\nFrom: Zoë <zoe@a.example>\n\nSee below\n\n# Offer\n\nGröße 9\n\n(attachment: terms.pdf)"
    )
    assert "attachment terms.pdf" in warnings[0]


def test_a_page_loses_its_menus_and_scripts_but_no_content():
    page = """<title>Café</title><script>spy()</script><nav>Home</nav>
        <div class="top-menu"><a href="/a">Shop</a> <a href="/b">Blog</a></div>
        <div class="menu">Soup, 4 euros for 10<sup>2</sup> <a href="/c">spoons</a></div><footer>Open daily</footer>"""
    assert text_of("a.html", page.encode("utf-16")) == "# Café\n\nSoup, 4 euros for 10^2 spoons\n\nOpen daily"


def test_a_pages_table_keeps_every_cell_in_its_column():
    page = """<table><tr><td><table><caption>Fees</caption><tr><th>Tool<th>Day<th>Week
        <tr><td rowspan=2>Drill<td>4<td>a|b<tr><td colspan=2>free
        <tr><td>Saw<td><td><table><tr><td>9<td>net<tr><td>11<td>gross</table></table></table>"""
    assert text_of("a.html", page).split("\n") == [
        "Fees",
        "",
        "| Tool | Day | Week |",
        "| --- | --- | --- |",
        "| Drill | 4 | a\\|b |",
        "| Drill | free | free |",
        "| Saw |  | 9, net; 11, gross |",
    ]


def test_a_folder_gives_what_can_be_read_and_names_the_rest():
    docs = folder(
        {
            "deep/venue.md": "Hall",
            ".hidden": "secret",
            "broken.pdf": "no",
            "scan.pdf": pdf([""]),
            "a.png": "x",
        }
    )
    Path("outside.txt").write_text("secret")
    for name, target in {"link": "../outside.txt", "peek": ".hidden", "up": "..", "loop": "loop"}.items():
        (docs / name).symlink_to(target)
    warnings = []
    assert load([docs], id, warnings.append) == [{"name": "deep/venue.md", "text": "Hall"}]
    named = {Path(text.split()[2][:-1]).name for text in warnings}
    assert named == {"a.png", "broken.pdf", "link", "loop", "peek", "scan.pdf", "up"}
    with pytest.raises(InputError, match="cannot be read"):
        load([docs / "broken.pdf"], id, pytest.fail)


def test_what_git_ignores_is_left_out_unless_it_is_named():
    names = ["a.log", "build/a.md", "sub/build", "sub/keep.log", "sub/b.log", "sub/top.md", "top.md"]
    docs = folder(
        {".gitignore": "*.log\r\nbuild/\n/top.md", "sub/.gitignore": "!keep.log"} | dict.fromkeys(names, "x")
    )
    (docs / "peek").symlink_to("build/a.md")
    warnings = []
    found = [entry["name"] for entry in load([docs, docs / "a.log"], id, warnings.append)]
    assert found == ["a.log", "sub/build", "sub/keep.log", "sub/top.md"]
    assert len(warnings) == 2 and "peek" in warnings[0] and "docs/top.md" in warnings[1]


def test_two_files_of_one_name_can_be_told_apart():
    docs = folder({"a/offer.md": "x", "b/offer.md": "y"})
    found = load([docs / "a", docs / "b", docs / "a/offer.md"], id, pytest.fail)
    assert [entry["name"] for entry in found] == ["offer.md", "docs/b/offer.md"]


def test_the_command_warns_of_a_damaged_file_and_refuses_one_that_is_named(serve, cli):
    serve()
    docs = folder({"venue.md": "Hall K-47", "broken.pdf": "no PDF"})
    assert (
        "broken.pdf" in cli("tasks", "Launch", "--docs", docs, "--max-tasks", 1, "--json").json["warnings"][0]
    )
    outcome = cli("tasks", "Launch", "--docs", docs / "broken.pdf")
    assert outcome.status == 2 and len(outcome.err.splitlines()) == 1


def test_tags_that_are_never_closed_lose_no_text():
    assert text_of("a.html", "<div><font>word " * 1000).split() == ["word"] * 1000


def test_a_word_row_that_starts_late_keeps_its_column():
    a, b, c = (f"<w:tc>{paragraph(text)}</w:tc>" for text in "ABC")
    data = docx(
        f'<w:tbl><w:tr>{a}{b}</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>{c}</w:tr></w:tbl>'
    )
    assert text_of("a.docx", data).endswith("\n|  | C |")


def test_a_slides_raised_and_struck_figures_stay_apart():
    deck = Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for text, marks in [
        ("10", {}),
        ("6", {"baseline": "30000"}),
        (" at ", {}),
        ("50", {"strike": "sngStrike"}),
        ("30", {}),
    ]:
        run = line.add_run()
        run.text = text
        run.font._element.attrib.update(marks)
    assert text_of("a.pptx", saved(deck.save), id) == "# 10^6 at ~~50~~30"


def test_a_page_keeps_its_forms_values_and_its_lists_letters():
    page = """<ol type=a><li>Pay<li>Leave</ol><p><input type=checkbox checked>EU <input value=Alice>
    <input type=password value=secret><select><option>S<option selected>M</select>"""
    assert text_of("a.html", page).split() == [
        "-",
        "a.",
        "Pay",
        "-",
        "b.",
        "Leave",
        "[x]",
        "EU",
        "Alice",
        "S",
        "M",
        "(selected)",
    ]


@pytest.mark.parametrize("label", ["us-ascii", "x-unknown"])
def test_an_email_that_names_the_wrong_encoding_loses_nothing(label):
    assert (
        text_of("a.eml", f"Content-Type: text/plain; charset={label}\n\nIt costs 20 €.") == "It costs 20 €."
    )
