"""Documents as excerpts, and search in them."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from convener.services.budget import Account, Amount
from convener.services.retrieval import Embedder, Index, Library, Memories, Search, search
from convener.services.settings import Settings, home
from hypothesis import given
from hypothesis import strategies as st
from qdrant_client import QdrantClient

from scripted import WordEmbeddings
from scripted_server import Handler, Refuse

RUN = SimpleNamespace(run="run", key="key")
FACT = "The deposit for a bicycle is twenty euros, and it is refunded when the bicycle is returned."
BITS = [
    "\n",
    "\n\n",
    "\r\n",
    "# Fees\n",
    "| a | b |\n",
    "```\n",
    "---\n",
    " ",
    "word " * 90,
    "長" * 700,
    "End.",
]


def filler(count):
    return [
        f"Meeting {at}. " + f"The committee discussed drainage in district {at}. " * 14 for at in range(count)
    ]


def library(*paragraphs, name="a.md"):
    return Library([{"name": name, "text": "\n\n".join(paragraphs)}])


def searcher(source=None, server=None):
    return Search(Embedder(source or WordEmbeddings()), Index(lambda: server))


def test_importing_retrieval_loads_no_client():
    code = "import sys, convener.services.retrieval; assert not {'openai', 'qdrant_client'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.lists(st.sampled_from(BITS), max_size=25).map("".join), st.sampled_from(["a.md", "a.csv"]))
def test_blocks_passages_and_ranges_hold_all_the_text_once_at_its_lines(text, name):
    shelf, lines = library(text, name=name), text.split("\n")
    ranges = shelf.excerpts(name, None, 3, 99_999) + shelf.excerpts(name, 4, None, 99_999)
    for excerpts in (shelf.whole(), shelf.keywords.passages, ranges):
        assert "".join("".join(each.text for each in excerpts).split()) == "".join(text.split())
        assert all(each.text in "\n".join(lines[each.line - 1 : each.last_line]) for each in excerpts)
    assert all(len(passage.text) <= 1500 for passage in shelf.keywords.passages)


def test_a_table_and_a_listing_stay_whole():
    table, code = "| a | b |\n" * 99 + "| y | z |", "```\n" + "# x\n\nx = 1\n" * 99 + "```"
    assert [block.text for block in library(table, code).whole()] == [table, code]


@pytest.mark.parametrize(
    ("name", "top", "row"),
    [("a.md", "# Stock\n| Tool | Fee |\n|---|---|", "| {} | 4 |"), ("a.csv", "Tool;Fee", "{};4")],
)
def test_a_row_is_found_under_its_header(name, top, row):
    rows = [row.format("drill" if at == 400 else f"saw{at}") for at in range(600)]
    best = searcher().best([library("\n".join([top, *rows]), name=name)], "drills", Account(), RUN)[0]
    assert rows[400] in best.text and best.context.startswith(top)


def test_exactly_the_wanted_pages_or_lines_are_read():
    pages = [{"name": "in/Offer.pdf", "text": f"Page {at}", "page": at} for at in (1, 2, 3)]
    shelf = Library([*pages, {"name": "a.md", "text": "# Fees\none\ntwo\n" + "x" * 99, "page": None}])
    assert (shelf.find("offer.PDF"), shelf.find("b.md")) == ("in/Offer.pdf", None)
    assert shelf.extent("in/Offer.pdf") == ("page", 1, 3)
    assert [each.label for each in shelf.excerpts("in/Offer.pdf", 2, most=8)] == ["in/Offer.pdf, page 2"]
    assert list(map(str, shelf.excerpts("a.md", 2, most=20))) == ["[a.md, lines 2-3]\n# Fees\none\ntwo"]
    assert shelf.excerpts("a.md", 4, most=5)[0].text == "xxxx…" and shelf.excerpts("a.md", 9) == []
    assert shelf.contents() == "- in/Offer.pdf (3 pages)\n- a.md (4 lines): Fees"


@given(st.integers(0, 60), st.integers(0, 2000))
def test_the_list_of_documents_keeps_to_its_room(count, most):
    documents = [{"name": f"{at}.md", "text": "# One\n## Two\n## Three"} for at in range(count)]
    assert len(Library(documents).contents(most)) <= most


@pytest.mark.parametrize(
    ("fact", "query"),
    [
        (FACT, "bicycle deposits"),
        ("自転車の保証金は二千円です。", "保証金は"),
        ("보증금은 이만 원이다.", "보증금이"),
    ],
)
def test_keywords_find_a_fetched_page_and_only_candidates_are_embedded(fact, query):
    words, shelves = WordEmbeddings(), [library(*filler(100)), library(fact, name="https://shop.example/")]
    found = searcher(words, QdrantClient(":memory:")).best(shelves, query, Account(), RUN)
    assert found[0].text == fact and len(words.texts) == 2


def test_a_search_by_meaning_is_bounded_and_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_EMBEDDED", 30)
    events = []
    found = searcher().best([library(*filler(50))], "보증금", Account(events.append), RUN)
    assert 0 < sum(len(each.text) for each in found) <= 6000
    assert events[0]["event"] == "working" and "30 of their 50" in events[-1]["text"]


def test_no_text_is_embedded_twice_by_threads_or_by_later_runs(serve):
    server, shelf, account, first = serve(), library(*filler(40), FACT), Account(), searcher(Settings.read())
    found = account.each(lambda _: first.best([shelf], "drainage", account, RUN), range(4))
    assert found == [searcher(Settings.read()).best([shelf], "drainage", Account(), RUN)] * 4
    assert len(server.embedded) == len(set(server.embedded)) and account.meter.usage["embedding_tokens"]
    assert sys.platform == "win32" or (home() / "vectors.sqlite").stat().st_mode & 0o077 == 0


def test_a_callers_embedder_leaves_nothing_on_disk():
    assert searcher().best([library(FACT)], "deposit", Account(), RUN) and not home().exists()


def test_a_damaged_cache_costs_only_a_warning(serve):
    serve()
    home().mkdir()
    (home() / "vectors.sqlite").write_text("rubbish" * 99)
    account = Account()
    assert searcher(Settings.read()).best([library(FACT)], "deposit", account, RUN)
    assert "vectors.sqlite" in account.warnings[0]


def test_without_budget_keywords_rank_alone(serve):
    server, account = serve(), Account(limit=Amount(5))
    found = searcher(Settings.read()).best([library(*filler(30), FACT)], "deposit", account, RUN)
    assert FACT in found[0].text and not server.embedded and "keywords alone" in account.warnings[0]


def test_a_server_that_takes_ten_texts_gets_smaller_batches(serve, monkeypatch):
    def embed(handler, body, usual=Handler.embed):
        if len(body["input"]) > 10:
            raise Refuse(400, "batch size is invalid, it should not be larger than 10")
        usual(handler, body)

    monkeypatch.setattr(Handler, "embed", embed)
    serve()
    events = []
    assert searcher(Settings.read()).best([library(*filler(30))], "drainage", Account(events.append), RUN)
    assert sum(event["event"] == "notice" for event in events) == 1


def test_a_memory_gives_a_result_to_other_runs_alone():
    memories, [vector] = Memories(None, home()), Embedder(WordEmbeddings()).embed([FACT], Account())
    memories.add("m", RUN, [({"source": {"task": 1}, "text": FACT, "vector": vector}, {})], "words", vector)
    assert memories.nearest("m", RUN, vector, 1) == []
    assert memories.nearest("m", SimpleNamespace(run="b", key="b"), vector, 1)[0][1]["text"] == FACT


@pytest.mark.download
@pytest.mark.xdist_group("embedded")
def test_a_korean_question_finds_its_passage_in_an_english_file(monkeypatch):
    monkeypatch.setattr("convener.services.retrieval.cache.PATIENCE", 600)
    pytest.importorskip("xllamacpp", reason="llama.cpp has no wheel for this platform")
    paragraphs = filler(40)
    paragraphs[31] += FACT
    local = searcher(Settings.read({"CONVENER_MODEL": "local"}))
    assert FACT in local.best([library(*paragraphs)], "자전거 보증금은 얼마인가요?", Account(), RUN)[0].text


def test_a_long_reading_comes_in_blocks_that_are_small_enough_to_cite():
    clauses = [f"Clause {number}. {'The tenant pays. ' * 30}".strip() for number in range(12)]
    library = Library([{"name": "lease.md", "text": "\n\n".join(clauses)}])
    blocks = library.excerpts("lease.md", 3, in_blocks=True)
    assert "\n\n".join(block.text for block in blocks) == "\n\n".join(clauses[1:])
    assert [block.label for block in blocks[:2]] == ["lease.md, lines 3-5", "lease.md, lines 7-9"]
