"""The checker model reads the claims beside the passages that they rest on, in one call or a few."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple

from ....services.budget import OutOfBudget
from ....services.llm import LIST, Call, Form, ModelRetry, Number, Part, Prompt, TooLong
from ....services.retrieval import Excerpt
from ....services.text import clip, one_line, size
from ....state.errors import NoReply
from ...common.calls import Calls
from ..calls import PROMPTS
from .case import Case, Verdict
from .grounds import SourceText, best

CLAIMS_A_CALL = 70
AT_ONCE = 8
CALL_ROOM, CLAIM_ROOM = 60_000, 8_000  # bytes of sources
UNCITED_ROOM = 1_400  # bytes: one passage
LONGEST_CLAIM = 3_000  # bytes
VERDICT_TOKENS = 100


class Passage(NamedTuple):
    document: str
    label: str
    context: str
    text: str


class Verdicts(Form):
    """A claim of which there is nothing more to say is only a number in a list."""

    verdicts: Annotated[list[Verdict], LIST] = []
    supported: Annotated[list[Number], LIST] = []
    own: Annotated[list[Number], LIST] = []
    of_all: Annotated[list[Number], LIST] = []

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"verdicts": value}

    def by_claim(self) -> dict[int, Verdict]:
        brief = [Verdict(claim=n, verdict="supported") for n in self.supported]
        brief += (Verdict(claim=n, verdict="own") for n in self.own)
        return {verdict.claim: verdict for verdict in (*brief, *self.verdicts)}


@dataclass(frozen=True)
class Exhibit:
    case: Case
    passages: Sequence[Passage]
    is_partial: bool


def judge(cases: Sequence[Case], user: SourceText, worked: Sequence[str], calls: Calls[Any]) -> None:
    """Give each case its verdict, or the reason why it has none. `worked` are sums that the answer does not show."""
    room = min(CALL_ROOM, calls.step.model(calls.role).window // 2)
    coverage = calls.evidence.coverage()
    facts = {
        "given": clip(user.excerpt.text, room // 8),
        "worked": clip("\n".join(worked), room // 16),
        "has_gaps": coverage["read"] < coverage["documents"],
    }

    def ask(exhibits: Sequence[Exhibit]) -> None:
        batches = [*_batches(exhibits, room)]
        for first in range(0, len(batches), AT_ONCE):
            calls.step.account.each(partial(_ask, facts, calls), batches[first : first + AT_ONCE])

    ask([_exhibit(case, min(CLAIM_ROOM, room)) for case in cases])
    # What the best passages lack may stand elsewhere, so its sources are read whole if one call can hold them.
    missed = [case for case in cases if case.is_partial and case.verdict and case.verdict.verdict == "absent"]
    ask([exhibit for case in missed if not (exhibit := _exhibit(case, room)).is_partial])


def _exhibit(case: Case, room: int) -> Exhibit:
    """Its sources, or the best of them, and the lines in which code found its figures."""
    grounds, words, passages = case.grounds, f"{case.statement.labels} {case.statement.words}", []
    sources = [(grounds.said, room // 3, room // 6), (grounds.near, room, room // 2)]
    if not case.statement.citations:
        sources = [(case.others, room, UNCITED_ROOM)]
    whole, is_partial = set(), False
    for places, share, sample in sources:
        if sum(ground.size for ground in places) <= share and not any(ground.is_sample for ground in places):
            whole |= {*places, *grounds.cited}
            passages += (_passage(ground, ground.excerpt) for ground in places)
            continue
        is_partial = True
        if case.statement.citations or case.lacking or not case.proof:
            passages += (_passage(*found) for found in best(places, words, max(sample, UNCITED_ROOM)))
    for _, ground, own in (*case.hits, *case.leads):
        if ground.kind != "user" and ground not in whole:
            quote = ground.around(own.start)
            line = replace(ground.excerpt, text=quote["quote"], line=quote.get("line"), last_line=None)
            passages.append(
                _passage(ground, ground.excerpt if ground.kind == "query" and ground.size <= room else line)
            )
    return Exhibit(case, [*dict.fromkeys(passages)], is_partial)


def _passage(ground: SourceText, excerpt: Excerpt) -> Passage:
    label = excerpt.label if ground.is_placed else excerpt.document
    label += ", a participant's words" * (ground.kind == "entry")
    context = "\n".join(dict.fromkeys(filter(None, (ground.excerpt.context, excerpt.context))))
    return Passage(excerpt.document, label, context, excerpt.text.strip())


def _batches(exhibits: Sequence[Exhibit], room: int) -> Iterator[list[Exhibit]]:
    batch: list[Exhibit] = []
    passages: set[Passage] = set()
    for exhibit in exhibits:
        passages |= {*exhibit.passages}
        if batch and (len(batch) == CLAIMS_A_CALL or sum(size(passage.text) for passage in passages) > room):
            yield batch
            batch, passages = [], {*exhibit.passages}
        batch.append(exhibit)
    if batch:
        yield batch


def _ask(facts: dict[str, Any], calls: Calls[Any], batch: Sequence[Exhibit]) -> None:
    reply, why = Verdicts(), "The checker gave no verdict on it."
    try:
        reply = calls.step.call(_call(facts, calls, batch))
    except (NoReply, TooLong) as problem:
        if len(batch) > 1 and isinstance(problem, OutOfBudget | TooLong):
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                _ask(facts, calls, half)
            return
        reason = "they are too long for the checker" if isinstance(problem, TooLong) else problem
        if not batch[0].case.verdict:  # after a second look, the first verdict stands and says what it lacks
            calls.step.warn(f"Some claims were checked by code alone, as {reason}.")
        why = "The budget left no room to check it." if isinstance(problem, OutOfBudget) else why
    verdicts = reply.by_claim()
    for number, exhibit in enumerate(batch, 1):
        case = exhibit.case
        case.unjudged = why
        if number in verdicts:
            case.verdict, case.is_partial = verdicts[number], exhibit.is_partial
        case.is_of_all |= number in reply.of_all


def _call(facts: dict[str, Any], calls: Calls[Any], batch: Sequence[Exhibit]) -> Call[Verdicts]:
    """Every part is essential: a checker that saw a shortened source would fail a true claim."""

    def check(reply: Verdicts) -> Verdicts:
        if not reply.model_fields_set:
            raise ModelRetry("it held no verdicts")
        return reply

    every = dict.fromkeys(passage for exhibit in batch for passage in exhibit.passages)
    # A passage that lies within another is sent once, as that one.
    widest = {
        own: max(
            (p for p in every if p.document == own.document and own.text in p.text), key=lambda p: len(p.text)
        )
        for own in every
    }
    passages = [*dict.fromkeys(widest.values())]
    claims, last = [], ""
    for exhibit in batch:
        statement = exhibit.case.statement
        claims.append(
            {
                "text": one_line(clip(statement.words, LONGEST_CLAIM)).replace(" .", "."),
                "labels": statement.labels,
                "context": "" if last.endswith(statement.context) else one_line(statement.context),
                "cites": bool(statement.citations),
                "sources": ", ".join(
                    dict.fromkeys(f"S{passages.index(widest[p]) + 1}" for p in exhibit.passages)
                ),
                "lacking": [figure.text for figure in exhibit.case.lacking],
                # A mark's note shows these words, and the line of a figure may not be the one that says it.
                "needs_quote": not exhibit.case.proof or (statement.cites and not statement.is_cell),
            }
        )
        last = statement.words
    language = calls.language.name or "the claim's language"
    rules = Part(PROMPTS.render("checker", {"language": language}))
    prompt = Prompt([rules, calls.circumstances[0]]).then(
        PROMPTS.render("verify", facts | {"passages": passages, "claims": claims})
    )
    schema = Verdicts.asked_as() if facts["has_gaps"] else Verdicts.asked_as(of_all=None)
    room = 500 + VERDICT_TOKENS * len(batch)
    return Call("verify", calls.role, prompt, room, Verdicts, check, schema, reused=False)
