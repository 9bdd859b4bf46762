"""The manual's `sh` and `python` examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from extracting import Reading

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(serve, cli, page):
    serve(Reading(), models=["gpt-4o-mini"])
    shutil.copy(ROOT / "README.md", ".")
    for folder in ("examples", "docs"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("images"))
    for language, code in examples(page):
        if language == "python":
            exec(code, {})
        for line in re.findall(r"^(?:uv run )?convener (.*)", code, re.MULTILINE):
            outcome = cli(*shlex.split(line, comments=True))
            assert outcome.status == 0, (line, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("kind", ["panel", "tasks", "extract"])
def test_the_readmes_diagrams_are_those_of_the_compiled_graphs(kind):
    from convener import graphs

    drawn = re.search(
        rf"<!-- {kind} -->\n```mermaid\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL
    )[1]
    edges = getattr(graphs, f"build_{kind}")().get_graph().edges
    assert set(re.findall(r"(\w+) -\.?-> (\w+)", drawn)) == {(edge.source, edge.target) for edge in edges}
