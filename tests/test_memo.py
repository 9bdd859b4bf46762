"""The answer as it is sent: one record, in every view."""

import csv
import io
import json
import re
import zipfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import docx
import openpyxl
import pytest
from bs4 import BeautifulSoup
from convener.apps.cli import output
from convener.apps.cli.answer_lines import memo_lines
from convener.apps.views import export, markup
from convener.apps.views.answer import answer_html
from convener.apps.views.memo import Memo, memo_data, memo_markdown
from convener.nodes.extract.cells import SHOWN_ROWS
from convener.runs import load
from docx.enum.section import WD_ORIENT
from markdown_it import MarkdownIt

from extracting import COLUMNS, Reading, receipts
from memos import READ, claim, query, record
from scripted import Script, judged

FEE = {
    "quote": "The annual fee is $124,900.",
    "document": "MSA-1027.txt",
    "line": 4,
    "heading": "Fees, § 4.2",
}
OFFERS = record(
    "# Sign with Argus\n\nArgus is cheapest [task 5]. It has no break clause [opening 3].\n\n## Offers\n\n"
    "| Vendor | Fee | Seats | From |\n|---|--:|--:|---|\n"
    "| Argus<br>Berlin | $124,900 [MSA-1027.txt, lines 1-13] | 575 [harker.md, line 3] | 2025-03-01 |\n"
    "| =Beacon | $96,000 [MSA-1027.txt, lines 1-13] | 40 | 2025-04-01 |\n",
    claim("It has no break clause [opening 3].", "unconfirmed", "Half of it was read.", **FEE),
    claim("$124,900 [MSA-1027.txt, lines 1-13]", **FEE),
    claim(
        "575 [harker.md, line 3]",
        "unsupported",
        "It says 557.",
        quote="557 seats",
        document="harker.md",
        line=3,
    ),
    claim("40"),
)
SQL = "SELECT region, sum(amount) AS total FROM orders GROUP BY 1"
SALES = query(SQL, ["region", "total"], [["North", 1234.5], ["South", 48000]])
CHART = '```chart\n{"query": 1, "type": "bar", "x": "region", "y": "total", "title": "Sales"}\n```'


@pytest.fixture(scope="module")
def runs():
    return []


@pytest.fixture
def saved(runs, serve, cli):
    """One run serves all tests, each of which gives it another answer."""
    if not runs:
        serve(Script(create=judged(met=[1])))
        cli("tasks", "Which one?")
        runs.append(load("last"))
    return replace(runs[0], state=replace(runs[0].state, queries=[SALES]))


@pytest.fixture
def file(saved):
    def made(answer, suffix):
        saved.state.latest, saved.state.answer = answer, answer["answer"]
        return output.content(saved, Path(f"a.{suffix}"), made.warnings.append)

    made.warnings = []
    return made


def words(data, suffix):
    """What a reader sees."""
    if suffix == "docx":
        parts = zipfile.ZipFile(io.BytesIO(data))
        xml = "".join(
            parts.read(n).decode() for n in parts.namelist() if re.search(r"word/(document|\w+notes).xml$", n)
        )
        return BeautifulSoup(f"<p>{re.sub('<[^>]*>', '', xml)}</p>", "lxml").get_text().replace("\xa0", " ")
    if suffix == "xlsx":
        return "\n".join(
            str(row) for sheet in openpyxl.load_workbook(io.BytesIO(data)) for row in sheet.values
        )
    return BeautifulSoup(data, "lxml").body.get_text() if suffix == "html" else data.decode("utf-8-sig")


def terminal(answer):
    return "\n".join(map(str, memo_lines(Memo(answer, [SALES]))))


def test_the_saved_memo_is_the_title_the_answer_one_line_and_the_notes(file, saved):
    assert file(OFFERS, "md").decode() == memo_markdown(saved) == (
        "# Sign with Argus\n\n"
        "Argus is cheapest. It has no break clause. **[? unconfirmed]**[^1]\n\n## Offers\n\n"
        "| Vendor | Fee | Seats | From |\n|---|--:|--:|---|\n"
        "| Argus; Berlin | $124,900[^2] | 575[^3] **[✗ unsupported]**[^4] | 2025-03-01 |\n"
        "| =Beacon | $96,000[^2] | 40 | 2025-04-01 |\n\n---\n\n"
        "*Both documents were read in full. Claims supported by their sources: 2 of 4. "
        "Marked in the text: 1 unsupported, 1 unconfirmed.*\n\n"
        "[^1]: Unconfirmed. Half of it was read.\n"
        "[^2]: MSA-1027.txt, Fees, § 4.2, lines 1–13: “The annual fee is $124,900.”\n"
        "[^3]: harker.md, line 3\n"
        "[^4]: Unsupported. It says 557. “557 seats” (harker.md, line 3)\n"
    )  # fmt: skip


def test_flags_and_notes_go_wherever_the_text_goes_and_machinery_does_not(file):
    views = {suffix: words(file(OFFERS, suffix), suffix) for suffix in ("md", "html", "docx", "txt", "xlsx")}
    wanted = [
        "Sign with Argus",
        "✗ unsupported",
        "? unconfirmed",
        "It says 557.",
        "§ 4.2",
        FEE["quote"],
        "2 of 4",
    ]
    for view, text in (views | {"terminal": terminal(OFFERS)}).items():
        assert [each for each in wanted if each not in text] == [], view
        assert not re.search(r"task 5|opening 3|<br>|&#|\[MSA|Which one|tokens|Criteria|\ufdd0", text), view


def test_a_panels_memo_has_no_guest_and_no_vote_and_its_export_has_both(serve, cli):
    serve(Script(brief="# Lend\n\nLend the drills [turn 3]."))
    cast = ["--guest", "Solicitor", "--guest", "Baker", "--option", "Lend", "--option", "Sell"]
    cli("panel", "Lend?", *cast, "--max-turns", 2, "--no-check", "--output", "a.md")
    assert not re.search("Solicitor|vote|turn|Sell", Path("a.md").read_text())
    page = cli("export", "last", "--format", "html").out
    assert all(each in page for each in ("Solicitor", "Votes", 'drills <a class="cite" href="#turn-3">'))


def test_without_a_title_of_its_own_the_question_stands_whole(file):
    question = (
        "Which of the four offers should we take, given that "
        + "the budget is tight and " * 20
        + "time is short?"
    )
    for suffix in ("md", "html", "docx"):
        assert question in words(file(record("Argus.", question=question), suffix), suffix)


def test_a_flag_in_the_title_shows(file, saved):
    answer = record("# Rent is $9\n\nSo.", claim("Rent is $9", "unsupported", "It is $8."))
    for suffix in ("md", "html", "docx"):
        assert re.search(r"Rent is \$9\W+✗ unsupported", words(file(answer, suffix), suffix))
    assert memo_data(saved)["title"] == "Rent is $9 [✗ unsupported]"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It is 5 [a.md, line 1]; so [b.md] [a.md, line 1].", "It is 5;[1] so.[2][1]"),
        ("It is 5 [a.md]. So [a.md].\n\nIt is 6 [a.md].", "It is 5. So.[1]\n\nIt is 6.[1]"),
        ("| 5 [a.md] | 6 [a.md] |", "| 5[1] | 6[1] |"),
        ("It is 5 [a.md, line 1; b.md, page 2; task 3].", "It is 5.[1][2]"),
        ("It is 5 [a.md, line 1; in winter only].", "It is 5[1] (in winter only)."),
        ("According to [a.md, line 1], it is 5.", "According to a.md,[1] it is 5."),
        ("Sources: [a.md] [query 1]", "Sources: a.md;[1] orders.csv[2]"),
        ("| 5 | [a.md, line 2] |", "| 5 | a.md[1] |"),
        ("It is 5, see [task 2].", "It is 5."),
        ("[a.md] says 5.", "a.md[1] says 5."),
        ("So.\n\n- [a.md] says 5.", "So.\n\n- a.md[1] says 5."),
        ("It is 5 [Knuth 1997].", "It is 5 [Knuth 1997]."),
    ],
)
def test_a_citation_becomes_a_mark_and_its_sentence_stays_whole(written, shown):
    memo = Memo(record(written), [SALES])
    assert memo.spelled(memo.text) == shown


def test_a_note_gives_each_clause_and_says_what_was_read_by_ocr():
    late = {"quote": "Late fees are 2%.", "document": "a.pdf", "page": 3, "heading": "§ 5"}
    fee = late | {"quote": "The fee is 9.", "heading": "§ 4"}
    answer = record(
        "9 [a.pdf, page 3]. 2% [a.pdf, page 3].",
        claim("9 [a.pdf, page 3].", **fee),
        claim("2% [a.pdf, page 3].", **late),
    )
    answer["citations"] = [each | {"ocr": True} for each in answer["citations"]]
    assert (
        Memo(answer).footnotes()
        == "[^1]: a.pdf, page 3, read by OCR: “The fee is 9.” (§ 4) “Late fees are 2%.” (§ 5)"
    )


def test_a_note_quotes_in_the_order_of_its_source_and_repeats_neither_the_text_nor_a_clauses_number():
    terms = {3: "3. It comes in a day.", 1: "1. Tyres are included.", 2: "No limit is set."}
    sentences = {3: "A day [a.md].", 1: "Tyres too [a.md].", 2: 'It says "No limit is set" [a.md].'}
    claims = (
        claim(sentences[n], quote=words, document="a.md", line=n, heading=f"Terms, § {n}")
        for n, words in terms.items()
    )
    memo = Memo(record(" ".join(sentences.values()), *claims))
    assert memo.footnotes() == "[^1]: a.md: “1. Tyres are included.” “3. It comes in a day.”"


def test_a_document_that_is_cited_over_a_column_gets_the_clauses_of_its_cells():
    fee, term = (
        claim(words, quote=words, document="a.md", line=n, heading=f"§ {n}.1")
        for words, n in (("£9", 7), ("48", 2))
    )
    assert (
        Memo(record("| Argus [a.md] |\n|-|\n| £9 |\n| 48 |", fee, term)).footnotes()
        == "[^1]: a.md, § 2.1, 7.1"
    )


def test_a_markdown_note_has_no_stars_and_no_number_of_a_query():
    total = claim("It is 5 [a.md].", quote="| **Total** | **5** |", document="a.md", line=2)
    memo = Memo(record("It is 5 [a.md]. South leads [query 1].", total), [SALES])
    assert memo.footnotes() == "[^1]: a.md: “Total · 5”\n[^2]: Worked out from orders.csv"


def test_a_claim_that_cites_a_task_gets_the_note_of_the_document_behind_it():
    memo = Memo(record("It is $124,900 [task 1].", claim("It is $124,900 [task 1].", **FEE)))
    assert (
        memo.spelled(memo.text) == "It is $124,900.[1]" and "§ 4.2, line 4: “The annual" in memo.footnotes()
    )


def test_the_web_app_gets_each_marks_claim_and_place_even_with_no_verdict(saved):
    data = json.loads(json.dumps(memo_data(saved, OFFERS, "2-")))
    flag, fee, seats, false, unjudged = BeautifulSoup(data["html"], "lxml").select("a")
    assert (fee["data-claim"], fee["data-document"], fee["data-line"], fee["data-last"]) == (
        "2-2",
        "MSA-1027.txt",
        "1",
        "13",
    )
    assert (flag["class"], false["class"]) == (["flag", "unconfirmed"], ["flag", "unsupported"])
    assert false.parent.parent is seats.parent.parent and false["data-claim"] == "2-3"
    assert unjudged["data-document"] == "MSA-1027.txt" and not unjudged.has_attr("data-claim")
    assert data["notes"][1]["id"] == fee["data-note"] and data["notes"][1]["quotes"] == [FEE]
    assert data["title"] == "Sign with Argus" and "2 of 4" in data["coverage"]


def test_an_older_answer_keeps_its_citations_and_a_note_for_each_claim(file):
    claims = [
        claim("It is 5 [a.md, line 1].", quote="five", document="a.md", line=1),
        claim("Gone.", "unsupported", "No."),
    ]
    text = file(
        {"question": "Q", "answer": "It is 5 [a.md, line 1].", "vote": None, "claims": claims}, "md"
    ).decode()
    assert "It is 5 [a.md, line 1].[^1]" in text and "[^1]: Supported. “five” (a.md, line 1)" in text
    assert "“Gone.” **[✗ unsupported]**[^2]" in text


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ({"stop_reason": "budget"}, "cut short by a limit"),
        ({"gaps": ["unwritten"]}, "put together by code"),
        ({"gaps": ["open"]}, "Some of the work is still open."),
        (
            {"coverage": READ | {"read": 0, "partly": 1, "unread": ["a.pdf"]}},
            "0 of 2. Read in part: 1. Not read: a.pdf.",
        ),
        ({"coverage": READ | {"left_out": [{"name": "b.zip", "why": "No."}]}}, "2 of 3. Left out: b.zip."),
        ({"question": "어느 것이 좋습니까?"}, "문서 2개를 모두 읽었습니다."),
    ],
)
def test_the_memo_says_what_its_reader_must_know(file, more, line):
    for suffix in ("md", "html", "docx"):
        assert line in words(file(record("So.", **more), suffix), suffix)
        assert line not in words(file(record("So."), suffix), suffix)


def test_an_answer_that_code_put_together_says_so_in_its_file(serve, cli):
    serve(Script(report=""))
    cli("tasks", "Lend", "--max-tasks", 1, "--output", "a.md")
    assert "put together by code" in Path("a.md").read_text()


@pytest.mark.parametrize(
    "sum_", ["36*575 + 36*40", "$36*(575+40)*12", "2**10 + 3**2", "rate*days*1.5", "$5 and $6"]
)
def test_a_sum_arrives_as_written_raw_and_rendered(file, sum_):
    answer = record(
        f"**So** {sum_} is *it*.",
        claim(sum_[-1] + " is", "unsupported", f"{sum_} is not.", quote="| a | $5 |", document="a_b.md"),
    )
    answer["claims"][0] |= {"start": 0, "end": len(answer["answer"])}
    markdown = file(answer, "md").decode()
    assert (
        markdown.count(sum_) == MarkdownIt().render(markdown).count(sum_) == 2
        and "“a · $5” (a_b.md)" in markdown
    )
    assert f"<strong>So</strong> {sum_} is <em>it</em>." in answer_html(answer["answer"])
    assert f"So {sum_} is it." in words(file(answer, "docx"), "docx")


@pytest.mark.parametrize(
    "text", ["$5 & 6 < 7", "*a* _b_ `c` \\", "[a](x) ![b](y)", "1. <b> &amp; ~~a~~ |", "# 2*3*4 #", "<1@b.c>"]
)
def test_literal_text_stands_for_itself(text):
    page = BeautifulSoup(MarkdownIt("gfm-like", {"linkify": False}).render(markup.literal(text)), "lxml")
    assert page.p.get_text() == text and {tag.name for tag in page.p.find_all()} <= {"code"}


def test_a_line_break_in_a_cell_is_one(file):
    assert "Argus<br>\nBerlin" in file(OFFERS, "html").decode()
    assert docx.Document(io.BytesIO(file(OFFERS, "docx"))).tables[0].cell(1, 0).text == "Argus\nBerlin"
    assert "```html\na<br>b\n```" in file(record("```html\na<br>b\n```"), "md").decode()


def test_a_csv_has_bare_values_a_bom_and_columns_for_flags_and_sources(file):
    data = file(OFFERS, "csv")
    header, first, second = csv.reader(io.StringIO(data.decode("utf-8-sig")))
    assert data.startswith(b"\xef\xbb\xbf") and header[4:] == ["Checks", "Sources"]
    assert first[:5] == [
        "Argus\nBerlin",
        "$124,900",
        "575",
        "2025-03-01",
        "Seats: ✗ unsupported. It says 557.",
    ]
    assert first[5].endswith("; harker.md, line 3") and (second[0], second[4]) == ("'=Beacon", "")


def test_a_flag_inside_a_block_is_not_lost(file):
    table = record(
        "```csv\nname,seats\nArgus,575 [harker.md, line 3]\n```", claim("575", "unsupported", "No.")
    )
    assert 'Argus,575,seats: ✗ unsupported. No.,"harker.md, line 3"' in file(table, "csv").decode()
    assert "| Argus | 575 **[✗ unsupported]**[^1][^2] |" in file(table, "md").decode()
    data = record('```json\n{"seats": 575}\n```', claim("575", "unsupported", "No."))
    assert '{"seats": 575}\n```\n\n“575” **[✗ unsupported]**' in file(data, "md").decode()
    assert json.loads(file(data, "json")) == {"seats": 575} and "flagged claims" in file.warnings[-1]


def test_a_workbook_has_typed_cells_and_sheets_for_sources_and_queries(file):
    answer = record(OFFERS["answer"] + "\nSouth leads [query 1].", *OFFERS["claims"])
    book = openpyxl.load_workbook(io.BytesIO(file(answer, "xlsx")))
    assert book.sheetnames == ["Offers", "Answer", "Sources", "Queries", "Query 1"]
    sheet = book["Offers"]
    assert [cell.value for cell in sheet[2]][1:4] == [124900, 575, datetime(2025, 3, 1)]
    assert (sheet["A3"].value, sheet["A3"].data_type) == ("=Beacon", "s")
    assert sheet["C2"].fill.fgColor.rgb != sheet["B2"].fill.fgColor.rgb
    assert [*book["Sources"].values][2][1] == "Offers!B2, Offers!B3"
    assert book["Queries"]["B2"].value == SQL and book["Query 1"]["B3"].value == 48000


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_output_and_export_write_the_table(serve, cli, suffix):
    serve(Script(report=["| a | b |\n|-|-|\n| x | 12 |", "No table."], create=judged(met=[1])))
    assert cli("tasks", "List", "--no-check", "--output", f"a.{suffix}").status == 0
    assert cli("export", "last", "--output", f"b.{suffix}").status == 0
    for name in "ab":
        assert re.search(r"x'?, ?12", words(Path(f"{name}.{suffix}").read_bytes(), suffix))
    cli("tasks", "Say", "--no-check")
    refused = cli("export", "last", "--output", f"c.{suffix}")
    assert refused.status == 2 and "holds no table" in refused.err and not Path(f"c.{suffix}").exists()


@pytest.mark.parametrize("columns", [10, 24])
def test_a_wide_table_in_word_has_room_for_its_words(file, columns):
    rows = [["Vendor", *["Termination notice"] * (columns - 1)], ["Argus", *["$1,109,400"] * (columns - 1)]]
    document = docx.Document(io.BytesIO(file(record(markup.table(rows)), "docx")))
    page = document.sections[-1]
    assert (
        page.orientation == WD_ORIENT.LANDSCAPE
        and sum(len(t.columns) - 1 for t in document.tables) == columns - 1
    )
    for table in document.tables:
        size = table.cell(0, 1).paragraphs[0].style.font.size
        assert table.cell(1, 0).text == "Argus" and size.pt >= 7.5
        assert min(column.width for column in [*table.columns][1:]) > len("Termination") * 0.6 * size
        assert (
            sum(column.width for column in table.columns)
            <= page.page_width - page.left_margin - page.right_margin + 9_000
        )


def test_word_writes_a_note_once_and_many_notes_at_the_end(file):
    cells = [[f"{n} [a.md, line {n % 20 + 1}]"] for n in range(40)]
    parts = zipfile.ZipFile(io.BytesIO(file(record(markup.table([["n"], *cells])), "docx")))
    assert parts.read("word/endnotes.xml").count(b"a.md, line") == 20
    assert parts.read("word/document.xml").count(b"NOTEREF") == 20


def test_a_chart_is_drawn_or_becomes_a_table_and_is_never_json(file, saved):
    answer = record(f"South leads.\n{CHART}\nSo.")
    assert (
        '<svg class="chart"' in file(answer, "html").decode()
        and '<svg class="chart"' in memo_data(saved)["html"]
    )
    assert len(docx.Document(io.BytesIO(file(answer, "docx"))).inline_shapes) == 1
    for text in (file(answer, "md").decode(), file(answer, "txt").decode(), terminal(answer)):
        assert "| South | 48,000.00 |" in text and '"type"' not in text
    assert "Sales. Bar chart of total by region" in answer_html(answer["answer"])


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [("1", "7", "no query 7"), ("total", "sum", 'no column "sum"'), ("}", "", "JSON")],
)
def test_a_bad_chart_says_what_is_wrong(file, right, wrong, said):
    for suffix in ("md", "html", "docx"):
        text = words(file(record(CHART.replace(right, wrong)), suffix), suffix)
        assert "A chart could not be drawn." in text and said in text and '"type"' not in text


@pytest.mark.parametrize("suffix", ["md", "docx"])
def test_a_memo_names_the_file_behind_a_query_and_has_no_sql(file, saved, suffix):
    saved.state.queries = [SALES]
    text = words(file(record("South leads [query 1]."), suffix), suffix)
    assert "Worked out from orders.csv" in text and "SELECT" not in text


def test_the_page_and_the_exports_show_a_cited_querys_sql_and_rows(file, saved):
    saved.state.queries = [SALES | {"row_count": 900}, query("SELECT 'uncited'", ["a"], [], 2)]
    views = [words(file(record("South leads [query 1]."), "html"), "html")]
    views += [words(export.render(saved, suffix), suffix) for suffix in ("md", "html", "docx")]
    for text in views:
        assert (
            SQL in text and "48000" in text and "The first 2 of 900 rows." in text and "uncited" not in text
        )


def test_an_extractions_whole_table_is_saved_in_every_format(serve, cli):
    serve(Reading())
    Path("in").mkdir()
    for receipt in receipts(SHOWN_ROWS + 2):
        Path("in", receipt["name"]).write_text(receipt["text"])
    assert (
        cli("extract", "--docs", "in", "--column", COLUMNS[0], "--column", COLUMNS[1], "-o", "a.xlsx").status
        == 0
    )
    assert "Quotes" in openpyxl.load_workbook("a.xlsx").sheetnames
    saved = load("last")
    files = [
        (output.content(saved, Path(f"a.{end}"), print), end) for end in ("md", "html", "docx", "csv", "tsv")
    ]
    for data, suffix in [*files, *((export.render(saved, end), end) for end in ("md", "html", "docx"))]:
        text = words(data, suffix)
        assert all(each["name"] in text for each in receipts(SHOWN_ROWS + 2)), suffix
        assert "Total: 1.50" in text and "Nothing here was checked" not in text, suffix


@pytest.mark.parametrize(
    ("replies", "flags", "caveat"),
    [
        ({"report": ""}, [], "No answer was written."),
        (
            {"part": lambda call: "A part." * ("part 2" not in call.text)},
            ["--length", 3000],
            "A part of this answer is missing.",
        ),
        ({"create": judged()}, [], "Some of the work is still open."),
    ],
)
def test_a_run_that_falls_short_says_so_at_the_top_of_its_memo(serve, cli, replies, flags, caveat):
    serve(Script(**{"create": judged(met=[1])} | replies))
    cli("tasks", "Plan it", "--max-tasks", 2, *flags, "--output", "a.md")
    assert f"> **{caveat}" in Path("a.md").read_text()
