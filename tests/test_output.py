"""`--output`: the answer as a memo, or its table, data or code as a file."""

import csv
import io
import re
import shlex
import zipfile
from pathlib import Path

import docx
import pytest

from scripted import Script, judged
from scripted_server import Refuse

MEMO = """Lend **drills**. The deposit is 50 euros [rules.md, line 1].

# Steps

1. Buy `ten`
   - from https://shop.example/drills
2. Lend them

| tool | fee |
| --- | --: |
| Drill <b> | 4,50 |

3. Count them

```sh
count --all
  --twice
```
"""
DEPOSIT = "The deposit is 20 euros."


@pytest.fixture
def save(serve, cli):
    def run(answer, name, *flags):
        verdict = {"claim": 1, "verdict": "unsupported", "why": "It says 20.", "quotes": [DEPOSIT]}
        script = Script(report=answer, mend=answer, create=judged(met=[1]), verify={"verdicts": [verdict]})
        run.server = serve(script)
        return cli("tasks", "Lend", "--output", name, *flags)

    Path("rules.md").write_text(DEPOSIT)
    return run


@pytest.mark.parametrize("name", ["a.md", "a.HTML", "a.docx"])
def test_a_memo_has_the_answer_its_flags_and_its_sources_but_not_the_record(save, cli, name):
    assert save(MEMO, name, "--docs", "rules.md").status == 0
    text = cli("read", name).out.replace("\xa0", " ")
    wanted = (
        "Lend them",
        "✗ unsupported",
        "Claims supported by their sources: 0 of",
        "It says 20.",
        DEPOSIT,
        "rules.md, line 1",
    )
    assert [each for each in wanted if each not in text] == []
    assert not re.search("Cost by|Criteria|Run |tokens|test-model|Warnings", text)


def test_a_word_file_is_made_of_words_own_parts(save):
    save(MEMO + "\nBad \x0b\ufffe characters", "a.docx", "--docs", "rules.md")
    document = docx.Document("a.docx")
    paragraphs = {paragraph.text.strip(): paragraph for paragraph in document.paragraphs}
    styles = {
        "Lend": "Title",
        "Steps": "Heading 1",
        "Buy ten": "List Number",
        "count --all\n  --twice": "Code",
    }
    assert {text: paragraphs[text].style.name for text in styles} == styles
    lists = [paragraphs[text]._p.pPr.numPr.numId.val for text in ("Buy ten", "Lend them", "Count them")]
    assert lists[0] == lists[1] != lists[2]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["tool", "fee"],
        ["Drill <b>", "4,50 [?\xa0unconfirmed]"],
    ]
    assert "https://shop.example/drills" in [
        link.address for each in document.paragraphs for link in each.hyperlinks
    ]
    assert [run.text for run in document.paragraphs[1].runs if run.bold] == ["drills", "[✗\xa0unsupported]"]
    assert DEPOSIT in zipfile.ZipFile("a.docx").read("word/footnotes.xml").decode()


@pytest.mark.parametrize("delimiter", ",;")
def test_in_a_csv_a_formula_stays_text_and_a_negative_number_a_number(save, delimiter):
    numbers = ["-5", "-1,200.50", "+3", "-2.5e3", "-7%", "-$5", "-", "a=b", "두 줄\n글"]
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("x","y")', "\t=1", "＝1"]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(
        [["id", "cell"], *enumerate(numbers + formulas)]
    )
    assert save(f"Here it is:\n\n```csv\n{file.getvalue()}```\n\nEnjoy.", "a.csv", "--no-check").status == 0
    with Path("a.csv").open(encoding="utf-8-sig", newline="") as saved:
        cells = [row[1] for row in csv.reader(saved, delimiter=delimiter)]
    assert cells == ["cell", *numbers, *(f"'{formula}" for formula in formulas)]
    assert "a CSV file with a header row" in save.server.script.of("report")[0].text


@pytest.mark.parametrize(
    ("name", "answer", "content"),
    [
        (
            "a.py",
            "Run it so:\n```sh\npython a.py --with --flags\n```\n```python\nbeep()\nbeep()\n```",
            "beep()\nbeep()\n",
        ),
        ("a.json", 'Done.\n```json\n{"값": [1]}\n```', '{"값": [1]}\n'),
        ("a.json", "[0.5, 2]", "[0.5, 2]\n"),
        ("a.csv", "So:\n\n| a | b |\n|-|-|\n| **x**, y | =1 |", 'a,b\n"x, y",\'=1\n'),
        ("a.tsv", "```\na,b\n1,2\n```", "a\tb\n1\t2\n"),
        ("Dockerfile", "```\nFROM scratch\n```", "FROM scratch\n"),
    ],
)
def test_the_deliverable_is_saved_alone(save, name, answer, content):
    outcome = save(answer, name, "--no-check")
    assert (outcome.status, Path(name).read_text("utf-8-sig")) == (
        0,
        content,
    ) and "Warning" not in outcome.err


def test_the_users_own_form_goes_before_that_of_the_suffix(save):
    save("```\n[]\n```", "a.json", "--form", "a list of names")
    prompt = save.server.script.of("report")[0].text
    assert "a list of names" in prompt and "a JSON file" not in prompt


@pytest.mark.parametrize(
    ("name", "answer"), [("a.json", "```json\n{'a': 1,\n```"), ("my a.csv", "Sorry, no table.")]
)
def test_an_answer_of_the_wrong_form_leaves_the_old_file_and_can_be_asked_for_again(save, cli, name, answer):
    Path(name).write_text("old")
    outcome = save(answer, name)
    assert (outcome.status, Path(name).read_text()) == (1, "old")
    save.server.script.replies["report"] = "```\n[1,2]\n```"
    assert cli(*shlex.split(outcome.err.rpartition("To ask again: convener")[2])).status == 0
    assert Path(name).read_text("utf-8-sig") == "[1,2]\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone/a.md", "folder does not exist"), (".", "is a folder"), ("rules.md/a.md", "Cannot write"), ("a.pdf", "no format"),
     ("a.dcox", "no format"), ("rules.md", "the run reads it"), ("a" * 300 + ".md", "Cannot write")],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_a_path_that_cannot_be_written_is_refused_before_any_call(save, name, cause):
    outcome = save("So.", name, "--docs", "rules.md")
    assert (outcome.status, save.server.requests) == (2, []) and cause in outcome.err
    assert sorted(map(str, Path().iterdir())) == ["rules.md"]


def test_a_full_disk_leaves_the_old_file_whole(save, cli, monkeypatch):
    save("First.", "a.md")
    before, replace = Path("a.md").read_bytes(), Path.replace

    def full(draft, target):
        if target.name == "a.md":
            raise OSError(28, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", full)
    outcome = save("Second.", "a.md")
    assert outcome.status == 1 and "No space left" in outcome.err and "convener resume" in outcome.err
    assert Path("a.md").read_bytes() == before and sorted(map(str, Path().iterdir())) == [
        "a.md",
        "home",
        "rules.md",
    ]


def test_a_run_that_fails_writes_nothing_and_its_cure_keeps_the_output(serve, cli):
    serve(Script(speak=[Refuse(401)]))
    failed = cli("panel", "Rents", "--max-turns", 1, "-o", "my memo.md")
    assert failed.status == 1 and not Path("my memo.md").exists()
    assert (
        cli(*shlex.split(failed.err.rpartition("To go on: convener")[2]), "--json").json["status"]
        == "finished"
    )
    assert "Do it." in Path("my memo.md").read_text()


TABLE = "| sum | name |\n| --- | --- |\n| 2*3*4 | **Big** `a` __init__ |\n"


@pytest.mark.parametrize("answer", [TABLE, f"{TABLE}\n```\n4+5=9\n```", f"```markdown\n{TABLE}```"])
def test_a_markdown_table_is_saved_wherever_it_stands_with_every_character(save, answer):
    assert save(answer, "a.csv", "--no-check").status == 0
    assert Path("a.csv").read_text("utf-8-sig").splitlines() == ["sum,name", "2*3*4,Big a __init__"]


def test_prose_with_commas_is_no_table(save):
    outcome = save("Sorry, I found no data.\nHowever, try again.", "a.csv")
    assert "holds no table" in outcome.err and not Path("a.csv").exists()


def test_a_document_of_the_run_is_never_written_over(save, cli):
    Path("notes").mkdir()
    Path("notes/plan.md").write_text(DEPOSIT)
    assert save("Lend.", "notes/plan.md", "--docs", "notes").status == 2
    assert save("Lend.", "notes/new.md", "--docs", "notes").status == 0
    for command in ("resume", "export"):
        assert cli(command, "last", "--output", "notes/plan.md").status == 2
    assert Path("notes/plan.md").read_text() == DEPOSIT
