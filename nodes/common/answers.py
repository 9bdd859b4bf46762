"""How both graphs end: the answer is written, its claims are checked, and code adds what it knows."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...services.language import Language
from ...services.llm import Call
from ...services.retrieval import Excerpt
from ...services.text import one_line
from ...state.records import Claim
from ...state.run import Update
from .calls import Calls
from .citations import Addresses, citations_in, cited_sources, doubt
from .claims import check_claims
from .funding import affordable_words, allowance

QUOTABLE = 24_000  # characters of cited passages that the writer gets, where the documents do not fit
SHORTEST_MEND = 0.6  # of the answer's length; less is no longer the whole answer


def write_answer(calls: Calls[Any], otherwise: str) -> str | None:
    step = calls.step
    step.account.budget.limit = allowance(calls.state, for_the_answer=True)
    whole, asked = _whole(calls), calls.answer_words
    if asked and (words := affordable_words(calls, whole, asked)) < asked:
        step.warn(f"The budget leaves room for an answer of about {words:,} words, not {asked:,}.")
        calls.state.setup = calls.state.setup.but(length=words)
        whole = _whole(calls)
    if outline := step.try_call(calls.outline(whole), "The answer is written in one piece"):
        numbers = range(1, len(outline.parts) + 1)
        parts = step.account.each(
            lambda n: step.try_call(calls.part(whole, outline, n), f"Part {n} of the answer is missing"),
            numbers,
        )
        if any(parts):
            return "\n\n".join(filter(None, parts))
    return step.try_call(whole, otherwise, lambda text: step.emit({"event": "writing", "text": text}))


def check_answer(writer: Calls[Any], checker: Calls[Any]) -> Update:
    """If a claim fails, the writer gets one chance to mend the answer. The better of the two stands."""
    step, answer = writer.step, writer.state.answer
    step.account.budget.limit = allowance(writer.state, for_the_answer=True)
    claims = check_claims(answer, checker)
    if (failed := _unsupported(claims)) and writer.evidence.exists:
        mended = step.try_call(
            writer.mend(_whole(writer), answer, failed), "The answer stands as first written"
        )
        if mended and mended != answer and len(mended) >= SHORTEST_MEND * len(answer):
            again = check_claims(mended, checker, known=claims)
            if len(_unsupported(again)) < len(failed):
                answer, claims = mended, again
    step.emit({"event": "claims", "claims": claims})
    return {"answer": answer, "claims": claims}


def answer_section(answer: str, calls: Calls[Any], who: str) -> str:
    cited_sources(answer, calls.evidence, calls.record, calls.step, who)
    return f"## {calls.language.say('Answer')}\n\n{answer}"


def checks_section(claims: Sequence[Claim], calls: Calls[Any]) -> str:
    say, doubtful = calls.language.say, [claim for claim in claims if claim["status"] != "supported"]
    lines = []
    if not calls.evidence.exists:
        lines.append(
            say(
                "This run had no documents and no tools. "
                "Any fact that you did not give it is the model's own, and unchecked."
            )
        )
    if claims:
        count = say("{supported} of {all} cited claims are supported by their sources.")
        lines.append(count.format(supported=len(claims) - len(doubtful), all=len(claims)))
    elif calls.evidence.exists and calls.state.setup.check:
        lines.append(say("The answer cites no source, so nothing in it was checked."))
    flags = "\n".join(f"- **{c['status']}**: “{one_line(c['text'])}” {c['why']}" for c in doubtful)
    return "\n\n".join([f"## {say('Checks')}", " ".join(lines), flags]).strip() if lines else ""


def sources_section(answer: str, calls: Calls[Any]) -> str:
    """What the answer cites, itself or through a turn or a task."""
    evidence, record = calls.evidence, calls.record
    direct, addresses = citations_in(answer, evidence), Addresses(evidence, record, calls.given)
    entries = (record[name] for name in dict.fromkeys(c.name for c in direct) if name in record)
    places: dict[str, list[str]] = {}
    for citation in (*direct, *(c for entry in entries for c in citations_in(entry.text, evidence))):
        if citation.kind == "address" and citation.name in addresses:
            places.setdefault(citation.name, [])
        elif citation.kind == "document" and not doubt(citation, evidence, record):
            places.setdefault(citation.name, []).append(
                str(citation).removeprefix(citation.name).lstrip(", ")
            )
    lines = (
        ": ".join(filter(None, (name, ", ".join(sorted(filter(None, set(found)), key=_in_order)))))
        for name, found in places.items()
    )
    return section(calls.language, "Sources", lines)


def section(language: Language, heading: str, items: Iterable[str]) -> str:
    """A Markdown list under a heading, or nothing if there are no items."""
    lines = [f"- {item}" for item in items]
    return "\n".join([f"## {language.say(heading)}\n", *lines]) if lines else ""


def _whole(calls: Calls[Any]) -> Call:
    return calls.write(_quotable(calls))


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
    return evidence.show([*found.values()])


def _unsupported(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim["status"] == "unsupported"]


def _in_order(place: str) -> int:
    return int(place.split()[1].partition("-")[0])
