"""A claim's status. Code alone can fail a claim; to pass, it needs the checker's verdict and a true quote."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from ....services.text import clip, one_line, overlap, sentences, size, terms
from ....state.records import Claim, Quote
from ...common.calls import Calls
from .audit import FigureAudit
from .checker import Case, judge
from .figures import Figure, figures_in
from .grounds import Grounds, SourceText, Tracer, best
from .quotes import quotations
from .statements import statements_in
from .sums import EVERYDAY, sums_in

SHORTEST_QUOTE = 8  # bytes; less is found anywhere
MOST_QUOTES = 8
PASSAGE = 1_500  # bytes
LONGEST_WHY = 600  # bytes


class Doubt(NamedTuple):
    status: Literal["unsupported", "unconfirmed"]
    why: str


def check_claims(answer: str, calls: Calls[Any], known: Sequence[Claim] = ()) -> list[Claim]:
    """One for each sentence or table row that cites something. Those in `known` are not judged again."""
    tracer, say = Tracer(calls), calls.language.say
    statements = {statement.text: statement for statement in statements_in(answer, calls.evidence)}
    claims, cases, cited = {claim["text"]: claim for claim in known}, [], {}
    for text, statement in statements.items():
        if whys := {str(c): why for c in statement.citations if (why := tracer.doubt(c))}:
            why = " ".join(f"It cites [{citation}], but {why}." for citation, why in whys.items())
            claims[text] = Claim(text=text, status="unsupported", why=why, evidence=[])
        elif calls.evidence.exists and len(terms(statement.words)) > 1:
            grounds = tracer.follow(statement)
            cited |= dict.fromkeys([*grounds.cited, *grounds.around])
            cases += [Case(statement, grounds)] * (text not in claims)
    audit = FigureAudit(answer, tracer, [*cited])
    readable = [case for case in cases if case.grounds.near or case.grounds.said]
    if readable and calls.judges_claims:
        worked = [f"{each.text} = {each.result.text}" for each in audit.written if each.result]
        judge(readable, tracer.user, worked, calls)
    claims |= {case.statement.text: _claim(case, tracer.user, audit, say) for case in cases}
    placed = (each for each in statements_in(answer, calls.evidence) if each.text in claims)
    return [claims[s.text] | {"start": s.start, "end": s.start + len(s.text)} for s in placed]


def _claim(case: Case, user: SourceText, audit: FigureAudit, say: Callable[..., str]) -> Claim:
    grounds, verdict, text = case.grounds, case.verdict, case.statement.text
    if not (grounds.near or grounds.said):
        why = say("No text was read at the place that it cites.")
        return Claim(text=text, status="unconfirmed", why=why, evidence=[])
    offered = verdict.quotes[:MOST_QUOTES] if verdict else []
    proof = _verified(offered, [*grounds.near, *[user] * bool(grounds.said)])
    hearsay = _verified(offered, grounds.said)
    doubts = [*_of_quotations(case, user, say), *_of_figures(case, proof, audit, say)]
    if not verdict:
        doubts.append(Doubt("unconfirmed", say(case.unjudged)))
    elif verdict.verdict == "absent" and grounds.is_partial:
        doubts.append(
            Doubt("unconfirmed", say("The checker read part of a long source, and did not find it."))
        )
    elif verdict.verdict in ("absent", "contradicted"):
        why = clip(one_line(verdict.why), LONGEST_WHY) or say("The source does not say so.")
        doubts.insert(0, Doubt("unsupported", why))
    elif not (proof or hearsay):
        doubts.append(
            Doubt("unconfirmed", say("The checker agreed, but gave no quote that the source holds."))
        )
    elif not proof and verdict.verdict != "reported":
        why = say("It rests on a model's own words. No document or tool confirms it.")
        doubts.append(Doubt("unconfirmed", why))
    if not doubts:
        return Claim(text=text, status="supported", why=None, evidence=proof or hearsay)
    status = "unsupported" if any(doubt.status == "unsupported" for doubt in doubts) else "unconfirmed"
    why = " ".join(dict.fromkeys(doubt.why for doubt in doubts if doubt.status == status))
    evidence = proof or hearsay or (_nearest(case) if status == "unsupported" else [])
    return Claim(text=text, status=status, why=why, evidence=evidence)


def _verified(offered: Sequence[str], grounds: Sequence[SourceText]) -> list[Quote]:
    found = (next(filter(None, (ground.quotes(words) for ground in grounds)), []) for words in offered)
    quotes = (quote for pieces in found for quote in pieces if size(quote["quote"]) >= SHORTEST_QUOTE)
    return [*{quote["quote"]: quote for quote in quotes}.values()]


def _of_quotations(case: Case, user: SourceText, say: Callable[..., str]) -> Iterator[Doubt]:
    statement, grounds = case.statement, case.grounds
    places = [*grounds.near, *grounds.said, user, *grounds.around]
    for quotation in quotations(statement.words):
        # Marks around a citation quote the one who made it, and not the source.
        is_cited = quotation.end() <= statement.cited_until and quotation[0] in statement.text
        if is_cited and not any(ground.wording.find(quotation[0]) for ground in places):
            # Words that have nothing in common with the source may be a translation.
            shared = overlap(statement.words, " ".join(e.text for _, e in best(places, quotation[0], 4_000)))
            why = say("The source does not have the words {words}.").format(words=clip(quotation[0], 200))
            yield Doubt("unsupported" if shared >= 0.25 else "unconfirmed", why)


def _of_figures(
    case: Case, proof: Sequence[Quote], audit: FigureAudit, say: Callable[..., str]
) -> Iterator[Doubt]:
    statement, grounds, verdict = case.statement, case.grounds, case.verdict
    sums, own = (
        (verdict.sums[:20], figures_in(" ; ".join(verdict.own_figures))) if verdict else ([], figures_in(""))
    )
    wrong = {each.result.start: each for each in sums_in(statement.words) if each.result}
    is_report = bool(verdict and verdict.verdict == "reported")
    for figure in audit.lacking(statement.words, grounds, [quote["quote"] for quote in proof], sums):
        is_cited = figure.start < statement.cited_until
        if (figure in own and not is_cited) or (is_report and any(figure in g.figures for g in grounds.said)):
            continue
        if each := wrong.get(figure.start):
            why = say("{sum} gives {value}, not {figure}.")
            value = f"{each.value:,.4f}".rstrip("0").rstrip(".")
            yield Doubt("unsupported", why.format(sum=each.text, value=value, figure=figure.text))
        elif figure in own or any(figure in figures for figures in grounds.unsourced):
            yield Doubt("unconfirmed", say("{figure} is a model's own figure.").format(figure=figure.text))
        else:
            why = say("The cited text does not hold {figure}, and no sum gives it.").format(
                figure=figure.text
            )
            yield Doubt("unsupported" if is_cited and _is_wrong(figure, grounds) else "unconfirmed", why)


def _is_wrong(figure: Figure, grounds: Grounds) -> bool:
    """A small number may have been counted, or be spelled in a language that code does not read."""
    if re.fullmatch(r"(19|20)\d\d", figure.text) and sum(g.size for g in grounds.cited) > PASSAGE:
        # A page dates its events by its own day, as in "last year".
        return not any(replace(figure, slack=Decimal(1)) in ground.figures for ground in grounds.cited)
    if figure.scale and any(figure in ground.figures for ground in grounds.around):
        return False  # the heading that says "in millions" may stand far above
    if any(figure.unit in ground.figures.units for ground in grounds.cited):
        return True
    is_everyday = figure.text.isdigit() and (figure.values[0] <= 12 or figure.values[0] in EVERYDAY)
    return not (is_everyday or any(figure in ground.figures for ground in grounds.around))


def _nearest(case: Case) -> list[Quote]:
    """The sentence of the source that the claim most likely means."""
    words = case.statement.words
    for ground, passage in best(case.grounds.cited or case.grounds.said, words, 8_000):
        sentence = max(sentences(passage.text), key=lambda sentence: overlap(words, sentence)).strip()
        if (start := ground.excerpt.text.find(sentence)) >= 0:
            return [ground.quote(start, start + len(sentence))]
    return []
