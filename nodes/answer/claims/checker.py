"""The checker model reads claims beside their sources, in a few calls at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from ....services.budget import OutOfBudget
from ....services.llm import LIST, Call, Form, Number, Part, Prompt, Text, TooLong
from ....services.text import clip, size
from ....state.errors import NoReply
from ...common.calls import Calls
from ..calls import PROMPTS
from .grounds import Grounds, SourceText, best
from .statements import Statement

CLAIMS_A_CALL = 12
AT_ONCE = 8
CALL_ROOM, CLAIM_ROOM = 48_000, 20_000  # bytes of sources
LONGEST_CLAIM = 3_000  # bytes
VERDICT_TOKENS = 300


def _finding(value: Any) -> str:
    word = str(value).strip().lower()
    return "absent" if word.startswith(("unsupported", "not", "part")) else word


class Verdict(Form):
    """The verdict comes last, so that it follows from what was found."""

    claim: Number = Field(validation_alias=AliasChoices("claim", "number", "id"))
    quotes: Annotated[list[Text], LIST] = Field([], validation_alias=AliasChoices("quotes", "quote"))
    sums: Annotated[list[Text], LIST] = []
    own_figures: Annotated[list[Text], LIST] = []
    why: Text = ""
    verdict: Annotated[
        Literal["supported", "reported", "contradicted", "absent"], BeforeValidator(_finding)
    ] = Field(validation_alias=AliasChoices("verdict", "status"))


class Verdicts(Form):
    verdicts: Annotated[list[Verdict], LIST]

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return {"verdicts": value}


@dataclass
class Case:
    """A statement on its way to a status."""

    statement: Statement
    grounds: Grounds
    verdict: Verdict | None = None
    unjudged: str = "No model judged it."  # why there is no verdict


@dataclass(frozen=True)
class Exhibit:
    case: Case
    passages: Sequence[tuple[str, str]]  # each one's label and text


def judge(cases: Sequence[Case], user: SourceText, worked: Sequence[str], calls: Calls[Any]) -> None:
    """Give each case its verdict, or the reason why it has none. `worked` are the answer's own sums."""
    room = min(CALL_ROOM, calls.step.model(calls.role).window // 2)
    exhibits = [_exhibit(case, min(CLAIM_ROOM, room)) for case in cases]
    facts = {"given": clip(user.excerpt.text, room // 8), "worked": clip("\n".join(worked), room // 16)}
    batches = [*_batches(exhibits, room)]
    for first in range(0, len(batches), AT_ONCE):
        calls.step.account.each(partial(_ask, facts, calls), batches[first : first + AT_ONCE])


def _exhibit(case: Case, room: int) -> Exhibit:
    passages = []
    for grounds, share in ((case.grounds.said, room // 3), (case.grounds.near, room)):
        shown = [(ground, ground.excerpt) for ground in grounds]
        if sum(ground.size for ground in grounds) > min(share, room):
            shown, case.grounds.is_partial = [*best(grounds, case.statement.words, min(share, room))], True
        for ground, excerpt in shown:
            label = excerpt.label if ground.is_placed else excerpt.document
            label += ", a participant's words" * (ground.kind == "entry")
            passages.append((label, f"{excerpt.context}\n{excerpt.text}".strip()))
            room -= size(excerpt.text)
    return Exhibit(case, passages)


def _batches(exhibits: Sequence[Exhibit], room: int) -> Iterator[list[Exhibit]]:
    batch: list[Exhibit] = []
    passages: set[tuple[str, str]] = set()
    for exhibit in exhibits:
        passages |= {*exhibit.passages}
        if batch and (len(batch) == CLAIMS_A_CALL or sum(size(text) for _, text in passages) > room):
            yield batch
            batch, passages = [], {*exhibit.passages}
        batch.append(exhibit)
    if batch:
        yield batch


def _ask(facts: dict[str, str], calls: Calls[Any], batch: Sequence[Exhibit]) -> None:
    try:
        verdicts = {found.claim: found for found in calls.step.call(_call(facts, calls, batch)).verdicts}
        why = "The checker gave no verdict on it."
    except (NoReply, TooLong) as problem:
        if len(batch) > 1 and isinstance(problem, OutOfBudget | TooLong):
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                _ask(facts, calls, half)
            return
        reason = "they are too long for the checker" if isinstance(problem, TooLong) else problem
        calls.step.warn(f"Some claims were checked by code alone, as {reason}.")
        is_unpaid = isinstance(problem, OutOfBudget)
        verdicts, why = (
            {},
            "The budget left no room to check it." if is_unpaid else "The checker gave no verdict on it.",
        )
    for number, exhibit in enumerate(batch, 1):
        exhibit.case.verdict, exhibit.case.unjudged = verdicts.get(number), why


def _call(facts: dict[str, str], calls: Calls[Any], batch: Sequence[Exhibit]) -> Call[Verdicts]:
    """Every part is essential: a checker that saw a shortened source would fail a true claim."""
    passages = dict.fromkeys(passage for exhibit in batch for passage in exhibit.passages)
    numbers = {passage: number for number, passage in enumerate(passages, 1)}
    claims = [
        {
            "text": clip(exhibit.case.statement.text, LONGEST_CLAIM),
            "context": exhibit.case.statement.context,
            "sources": ", ".join(f"S{numbers[passage]}" for passage in exhibit.passages),
        }
        for exhibit in batch
    ]
    language = calls.language.name or "the claim's language"
    rules = Part(PROMPTS.render("checker", {"language": language}))
    prompt = Prompt([rules, calls.circumstances[0]]).then(
        PROMPTS.render("verify", facts | {"passages": passages, "claims": claims})
    )
    tokens = VERDICT_TOKENS * (len(batch) + 1)
    return Call("verify", calls.role, prompt, tokens, Verdicts, reused=False)
