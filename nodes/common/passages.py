"""The user's documents: split and embedded once, then searched."""

from collections.abc import Iterator, Sequence

from ...services.budget import OutOfBudget
from ...services.llm import Part
from ...services.retrieval import LONGEST
from ...services.text import overlap, size
from ...state.errors import RunError
from ...state.inputs import Document
from ...state.records import Passage, Source, cite
from ...state.run import Setup
from .step import Step

OVERLAP = 60
CANDIDATES = 8  # for each passage that is wanted


def embed_documents(documents: Sequence[Document], step: Step) -> list[Passage]:
    for name in dict.fromkeys(d.name for d in documents).keys() - {
        d.name for d in documents if d.text.strip()
    }:
        step.warn(f"The document {name} holds no text.")
    if not (pieces := [piece for document in documents for piece in _split(document)]):
        return []
    try:
        vectors = step.services.embedder.embed(
            [text for _, text in pieces], step.account, "Indexing documents"
        )
    except OutOfBudget:
        raise RunError("The budget cannot pay for embedding the documents. Raise it.") from None
    return [
        Passage(source=source, text=text, vector=v) for (source, text), v in zip(pieces, vectors, strict=True)
    ]


def embedded_size(documents: Sequence[Document]) -> float:
    return sum(size(document.text) + 2 for document in documents) * 1.3


def relevant(
    setup: Setup,
    passages: Sequence[Passage],
    question: str,
    count: int,
    step: Step,
    vector: str | None = None,
) -> list[Passage]:
    """Nearest in meaning, with a bonus for the question's own words: embeddings blur names and numbers."""
    if not passages:
        return []
    vector = step.embed(question)[0] if vector is None else vector
    hits = step.services.index.nearest(setup, "passage", passages, vector, count * CANDIDATES)
    hits.sort(key=lambda hit: hit[0] + overlap(question, hit[1]["text"]), reverse=True)
    return [passage for _, passage in hits[:count]]


def quoted(passages: Sequence[Passage]) -> list[Part]:
    return [Part(f"[{cite(passage['source'])}] {passage['text']}", "facts") for passage in passages]


def sources_of(passages: Sequence[Passage]) -> list[Source]:
    return list({cite(passage["source"]): passage["source"] for passage in passages}.values())


def _split(document: Document) -> Iterator[tuple[Source, str]]:
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        ["\n\n", "\n", ". ", "。", " ", ""], keep_separator="end", chunk_size=LONGEST, chunk_overlap=OVERLAP
    )
    text, start, end, line = document.text.replace("\x00", ""), 0, 0, document.line
    for piece in splitter.split_text(text):
        found = max(start, text.find(piece, max(start, end - OVERLAP)))
        line += text.count("\n", start, found)
        start, end = found, found + len(piece)
        source = Source(document=document.name)
        yield source | (Source(page=document.page) if document.page else Source(line=line)), piece
