"""A claim's status. Code alone can fail a claim; to pass, it needs the checker's verdict and the source's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ....services.text import clip, one_line, overlap, sentences, size, terms
from ....state.records import Claim, Quote, ToolCall
from ...common.calls import Calls
from .audit import Audit, other_rows
from .case import Case, Doubt
from .checker import judge
from .figures import Figure, figures_in, stated
from .grounds import Grounds, SourceText, Tracer, best
from .quotes import quotations, reverses
from .scope import gaps
from .statements import Statement, statements_in
from .sums import EVERYDAY

SHORTEST_QUOTE = 8  # bytes; less is found anywhere
MOST_QUOTES = 8
PASSAGE = 1_500  # bytes
LONGEST_WHY = 600  # bytes
SAME = 0.7  # the share of its telling words that a sentence has in common with one that says the same


class Check:
    """Of an answer, and then of its mend, in which only what has changed is judged again."""

    def __init__(self, calls: Calls[Any], used: Sequence[ToolCall] = ()) -> None:
        self._calls, self._tracer, self._say = calls, Tracer(calls, used), calls.language.say
        self._shares = calls.evidence.shares_read()
        self._judged: dict[tuple[str, ...], Case] = {}
        self._failed: list[Statement] = []

    def claims(self, answer: str) -> list[Claim]:
        statements = statements_in(answer, self._calls.evidence)
        miscited = [claim for statement in statements if (claim := self._miscited(statement))]
        starts = {claim.get("start") for claim in miscited}
        cases = [case for s in statements if s.start not in starts and (case := self._case(s))]
        audit = self._trace(cases)
        new = {c.key: c for c in cases if c.key not in self._judged and not _is_unread(c)}
        if new and self._calls.judges_claims:
            hidden = [f"{each.text} = {each.value:,.2f}" for each in audit.sound if each.text not in answer]
            judge([*new.values()], self._tracer.user, [*dict.fromkeys(hidden)], self._calls)
        self._judged |= new
        for case in cases:
            same = self._judged.get(case.key, case)
            case.verdict, case.unjudged = same.verdict, same.unjudged
            case.is_partial, case.is_of_all = same.is_partial, same.is_of_all
        self._trace(cases)
        claims = sorted([*miscited, *filter(None, map(self._claim, cases))], key=lambda c: c.get("start", 0))
        failed = {claim.get("start") for claim in claims if claim["status"] == "unsupported"}
        self._failed = [statement for statement in statements if statement.start in failed]
        return claims

    def elsewhere(self, claim: Claim) -> list[Quote]:
        """Where other places have a name or a figure that the cited one lacks, so that a mend can cite them."""
        statement = next(each for each in self._failed if each.start == claim.get("start"))
        cited = " ".join(ground.excerpt.text for ground in self._tracer.follow(statement).cited)
        telling = re.findall(r"\b[A-Z\d][\w.,]*\w", statement.words)
        missing, places = (
            " ".join(word for word in telling if word not in cited),
            self._tracer.anywhere(statement),
        )
        return _nearest(places, missing, least=0.3) if missing else []

    def _miscited(self, statement: Statement) -> Claim | None:
        whys = {str(c): why for c in statement.citations if (why := self._tracer.doubt(c))}
        why = " ".join(f"It cites [{citation}], but {why}." for citation, why in whys.items())
        return _record(statement, [Doubt("unsupported", why)], []) if whys else None

    def _case(self, statement: Statement) -> Case | None:
        """A sentence that has only lost the citation with which it failed is held to that source still."""
        words = statement.words
        if not (self._calls.evidence.exists and terms(words)):
            return None
        before = [
            old
            for old in self._failed
            if old.labels == statement.labels
            and min(overlap(words, old.words), overlap(old.words, words)) >= SAME
        ]
        if before and not statement.citations:
            statement = replace(
                statement, citations=[c for c in before[0].citations if not self._tracer.doubt(c)]
            )
        is_cited, is_numbering = (
            statement.citations and len(terms(words)) > 1,
            words.isdigit() and len(words) < 3,
        )
        if not (is_cited or before or statement.is_cell or (stated(words) and not is_numbering)):
            return None
        is_open = statement.cited_until < len(words.rstrip(" .*"))
        grounds = self._tracer.follow(statement) if statement.citations else Grounds()
        return Case(statement, grounds, self._tracer.anywhere(statement) if is_open else [])

    def _trace(self, cases: Sequence[Case]) -> Audit:
        audit = Audit(cases, self._tracer)
        for case in cases:
            audit.trace(case)
            case.proof = case.proof or _nearest(case.grounds.cited, case.statement.words, least=SAME)
        return audit

    def _claim(self, case: Case) -> Claim | None:
        """None for what turns out to be the writer's own advice or opinion."""
        statement, grounds, verdict, say = case.statement, case.grounds, case.verdict, self._say
        if _is_unread(case):
            return _record(
                statement, [Doubt("unconfirmed", say("No text was read at the place that it cites."))], []
            )
        offered = [*(verdict.quotes if verdict else ()), *(own[0] for own in quotations(statement.words))][
            :MOST_QUOTES
        ]
        user = [self._tracer.user] * bool(grounds.said or not statement.cites)
        quoted, hearsay = (
            _verified(offered, [*grounds.near, *case.others, *user]),
            _verified(offered, grounds.said),
        )
        proof = [*quoted, *(q for q in case.proof if not any(own["quote"] in q["quote"] for own in quoted))]
        # Beside what the cited place bears out may stand a figure or a quotation from another source.
        is_agreed = verdict and verdict.verdict == "supported"
        is_borne_out = is_agreed and statement.citations and (case.hits or _verified(offered, grounds.near))
        further = self._tracer.anywhere(statement) if is_borne_out else []
        proof += _account_for(case, _verified(offered, further) if case.lacking else [])
        doubts = [*self._of_words(case, further), *self._of_figures(case)]
        for figure, row in other_rows(case):
            doubts.append(
                Doubt(
                    "unsupported",
                    say("The source gives {figure} for something else.").format(figure=figure.text),
                )
            )
            proof.insert(0, row)
        is_own = verdict.verdict == "own" if verdict else not (case.proof or statement.citations)
        if is_own and not (doubts or statement.cites):
            return None
        if not verdict:
            doubts += [] if doubts else [Doubt("unconfirmed", say(case.unjudged))]
        elif verdict.verdict == "absent" and case.is_partial and not (case.lacking and doubts):
            doubts.append(
                Doubt("unconfirmed", say("The checker read part of a long source, and did not find it."))
            )
        elif verdict.verdict in ("absent", "contradicted"):
            why = clip(one_line(verdict.why), LONGEST_WHY) or say("The source does not say so.")
            doubts.insert(0, Doubt("unsupported", why))
        elif not (proof or hearsay or doubts or statement.cites):
            return None  # the checker finds no fault with it, and there is nothing to show for it
        elif not (proof or hearsay):
            doubts.append(
                Doubt("unconfirmed", say("The checker agreed, but gave no quote that the source holds."))
            )
        elif not proof and verdict.verdict != "reported":
            doubts.append(
                Doubt("unconfirmed", say("It rests on a model's own words. No document or tool confirms it."))
            )
        for name, share in gaps(case, proof, self._calls.evidence, self._shares):
            why = say(
                "It speaks of all of {name}, of which {share} was read."
                if share
                else "It speaks of all of {name}, but rests on a sample."
            )
            doubts.append(
                Doubt(
                    "unconfirmed",
                    why.format(name=name or say("the documents"), share=f"{min(max(share, 0.01), 0.99):.0%}"),
                )
            )
        return _record(
            statement, doubts, proof or hearsay or _nearest(grounds.cited or grounds.said, statement.words)
        )

    def _of_words(self, case: Case, further: Sequence[SourceText]) -> Iterator[Doubt]:
        statement, grounds = case.statement, case.grounds
        places = [*grounds.near, *grounds.said, self._tracer.user, *grounds.around, *further]
        for quotation in quotations(statement.words) if statement.cites else ():
            # Marks around a citation quote the one who made it, and not the source.
            is_cited = quotation.end() <= statement.cited_until and quotation[0] in statement.text
            if (
                is_cited
                and quotation[0] != statement.text
                and not any(g.wording.find(quotation[0]) for g in places)
            ):
                # Words that have nothing in common with the source may be a translation.
                shared = overlap(
                    statement.words, " ".join(e.text for _, e in best(places, quotation[0], 4_000))
                )
                why = self._say("The source does not have the words {words}.").format(
                    words=clip(quotation[0], 200)
                )
                yield Doubt("unsupported" if shared >= 0.25 else "unconfirmed", why)
        if any(reverses(statement.words, near["quote"]) for near in _nearest(grounds.cited, statement.words)):
            yield Doubt("unsupported", self._say("The source says the opposite."))

    def _of_figures(self, case: Case) -> Iterator[Doubt]:
        grounds, verdict, say = case.grounds, case.verdict, self._say
        wrong = {each.result.start: each for each in case.sums if each.result and not each.is_right}
        for figure in case.shaky:
            why = say("{figure} comes from a sum with an input that has no source.")
            yield Doubt("unconfirmed", why.format(figure=figure.text))
        for figure in case.lacking:
            if verdict and verdict.verdict == "reported" and any(figure in g.figures for g in grounds.said):
                continue
            if each := wrong.get(figure.start):
                why, value = (
                    say("{sum} gives {value}, not {figure}."),
                    f"{each.value:,.4f}".rstrip("0").rstrip("."),
                )
                yield Doubt("unsupported", why.format(sum=each.text, value=value, figure=figure.text))
            elif any(figure in figures for figures in grounds.unsourced):
                yield Doubt(
                    "unconfirmed", say("{figure} is a model's own figure.").format(figure=figure.text)
                )
            elif figure.start < case.statement.cited_until:
                why = say("The cited text does not hold {figure}, and no sum gives it.").format(
                    figure=_named(figure, case.statement.words)
                )
                yield Doubt("unsupported" if _is_wrong(figure, grounds) else "unconfirmed", why)
            else:  # only a model can tell it from a proposal
                why = say("No source holds {figure}, and no sum gives it.").format(
                    figure=_named(figure, case.statement.words)
                )
                yield Doubt("unsupported" if verdict else "unconfirmed", why)


def _record(statement: Statement, doubts: Sequence[Doubt], evidence: Sequence[Quote]) -> Claim:
    statuses = {doubt.status for doubt in doubts}
    status = "unsupported" if "unsupported" in statuses else "unconfirmed" if statuses else "supported"
    why = " ".join(dict.fromkeys(doubt.why for doubt in doubts if doubt.status == status)) or None
    quotes = [*{(quote["quote"], quote.get("document")): quote for quote in evidence}.values()][:MOST_QUOTES]
    return Claim(
        text=statement.text, status=status, why=why, evidence=quotes, start=statement.start, end=statement.end
    )


def _account_for(case: Case, quotes: Sequence[Quote]) -> list[Quote]:
    """Those that hold a figure which it lacked. No quote can excuse a wrong sum."""
    results = {each.result.start for each in case.sums if each.result}
    lacking = [figure for figure in case.lacking if figure.start not in results]
    found = {figure: quote for quote in quotes for figure in lacking if figure in figures_in(quote["quote"])}
    case.lacking = [figure for figure in case.lacking if figure not in found]
    return [*found.values()]


def _is_unread(case: Case) -> bool:
    return bool(case.statement.citations) and not (case.grounds.near or case.grounds.said)


def _named(figure: Figure, words: str) -> str:
    """With its sign, unit and period, in which the fault may lie."""
    unit = figure.unit and figure.text[-1] != "%" and re.match(r"[ -]?[^\W\d]+", words[figure.end :])
    is_after = unit and not (figure.is_money and re.match(r"\W|[A-Z]{3}", figure.text))
    return f"{('', '+', '-')[figure.sign]}{figure.text}{unit[0] if unit and is_after else ''}/{figure.period}".rstrip(
        "/"
    )


def _verified(offered: Sequence[str], grounds: Sequence[SourceText]) -> list[Quote]:
    found = (next(filter(None, (ground.quotes(words) for ground in grounds)), []) for words in offered)
    return [quote for pieces in found for quote in pieces if size(quote["quote"]) >= SHORTEST_QUOTE]


def _is_wrong(figure: Figure, grounds: Grounds) -> bool:
    """A small number may have been counted, or be spelled in a language that code does not read."""
    if re.fullmatch(r"(19|20)\d\d", figure.text) and sum(g.size for g in grounds.cited) > PASSAGE:
        # A page dates its events by its own day, as in "last year".
        return not any(replace(figure, slack=Decimal(1)) in ground.figures for ground in grounds.cited)
    if figure.scale and any(figure in ground.figures for ground in grounds.around):
        return False  # the heading that says "in millions" may stand far above
    is_spelled = not any(map(str.isdigit, figure.text))
    if is_spelled and not figure.is_money and sum(g.size for g in grounds.cited) > PASSAGE:
        return False  # "three years later" follows from two dates
    if any(figure.noun in ground.figures.nouns for ground in grounds.cited):
        return True
    is_everyday = (
        not figure.is_money
        and not figure.values[0] % 1
        and (figure.values[0] <= 12 or figure.values[0] in EVERYDAY)
    )
    return not (is_everyday or any(figure in ground.figures for ground in grounds.around))


def _nearest(grounds: Sequence[SourceText], words: str, least: float = 0) -> list[Quote]:
    """The sentence of the sources that these words most likely mean, if it has that share of them."""
    is_short = sum(ground.size for ground in grounds) <= 4 * PASSAGE
    passages = [(g, g.excerpt) for g in grounds] if is_short else best(grounds, words, 4 * PASSAGE)
    found = [
        (overlap(words, s), g, s.strip())
        for g, passage in passages
        for s in sentences(passage.text)
        if terms(s)
    ]
    share, ground, sentence = max(found, key=lambda each: each[0], default=(-1, None, ""))
    start = ground.excerpt.text.find(sentence) if ground and share >= least else -1
    return [ground.quote(start, start + len(sentence))] if ground and start >= 0 else []
