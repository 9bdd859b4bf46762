"""The writer's calls besides the one that writes the whole answer, which is each graph's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from ...services.llm import LIST, Call, Form, ModelRetry, Number, Templates, Text, between
from ...services.retrieval import Excerpt
from ...state.records import Claim, Quote
from ..common.calls import Calls
from ..common.citations import citations_in

PROMPTS = Templates(__package__ or "")
PART_WORDS = 2_500  # a longer answer is written in parts
QUOTABLE = 24_000  # characters of cited passages that the writer gets, where the documents do not fit


class Section(Form):
    heading: Text
    covers: Text = ""
    words: Number = 0


class Outline(Form):
    parts: Annotated[list[Section], LIST]


def whole_answer(calls: Calls[Any]) -> Call:
    return calls.write(_quotable(calls))


def count_parts(calls: Calls[Any]) -> int:
    words = calls.answer_words or 0
    return words // 1_000 + 1 if words > PART_WORDS and calls.reworks_answers else 1


def outline(calls: Calls[Any], whole: Call) -> Call[Outline]:
    def check(found: Outline) -> Outline:
        if not found.parts:
            raise ModelRetry("it held no part")
        return found

    count = count_parts(calls)
    prompt = whole.prompt.then(PROMPTS.render("outline", {"count": count, "words": calls.answer_words}))
    schema = Outline.asked_as(parts=between(2, 2 * count))
    return Call("outline", calls.role, prompt, 300 * count, Outline, check, schema, reused=False)


def part(calls: Calls[Any], whole: Call, sections: Sequence[Section], number: int) -> Call:
    weights = [max(section.words, 100) for section in sections]
    words = round((calls.answer_words or 0) * weights[number - 1] / sum(weights))
    values = {"parts": sections, "number": number, "length": calls.language.length(words)}
    prompt = whole.prompt.then(PROMPTS.render("part", values))
    return replace(whole, name="part", prompt=prompt, max_tokens=calls.room_for(words))


def mend(
    whole: Call, answer: str, failed: Sequence[tuple[Claim, Sequence[Quote]]], charts: Sequence[str]
) -> Call:
    """Each failed claim comes with what other places than the cited one say of it."""
    prompt = whole.prompt.then(PROMPTS.render("mend", {"answer": answer, "failed": failed, "charts": charts}))
    return replace(whole, name="mend", prompt=prompt, max_tokens=max(whole.max_tokens, len(answer) // 2))


def _quotable(calls: Calls[Any]) -> list[Excerpt]:
    """The passages that the record cites and the prefix lacks, so that the writer can quote them."""
    evidence, found, room = calls.evidence, {}, QUOTABLE
    for entry in calls.record.values():
        for citation in citations_in(entry.text, evidence):
            known = citation.kind == "document" and citation.first and evidence.find(citation.name)
            if known and room > 0 and not (known[0] is evidence.documents and evidence.fits(calls.role)):
                for excerpt in known[0].excerpts(known[1], citation.first, citation.last, min(room, 3_000)):
                    room -= len(excerpt.text) * (excerpt.label not in found)
                    found[excerpt.label] = excerpt
    return [*found.values()]
