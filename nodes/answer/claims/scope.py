"""Words such as "only", "all", "none" and "largest" hold only if everything that they speak of was read or queried."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ....state.records import Query, Quote
from ...common.evidence import Evidence
from .case import Case
from .quotes import NEGATION

SWEEPING = re.compile(
    r"\b(?:only|sole|all|every|none|neither|never|nothing|nowhere|silent|no(?! (?:more|less|later|earlier)\b|\.)"
    r"|(?<!at )(?:most|least)|(?:larg|bigg|small|high|low|long|short|cheap|dear|earli|lat|old|new|few|great)est"
    r"|(?:does|do) not (?:say|state|mention|contain))\b",
    re.IGNORECASE,
)
COUNTING = re.compile(r"\b(?:count|sum|avg|min|max|median)\s*\(", re.IGNORECASE)
ROWS_SEEN = 200  # of a query's result


def gaps(
    case: Case, proof: Sequence[Quote], evidence: Evidence, shares: Mapping[str, float]
) -> Iterator[tuple[str, float]]:
    """What a claim speaks of and nobody read whole, each with the share that was read. No name stands for all."""
    citations, quoted = case.statement.citations, " ".join(quote["quote"] for quote in proof).lower()
    numbers = {c.number for c in citations if c.kind == "query"} | {q["query"] for q in proof if "query" in q}
    queries = [evidence.queries[number] for number in sorted(numbers)]
    # A source may say so itself.
    is_sweeping = any(
        not (re.search(rf"\b{word}\b", quoted) or (NEGATION.search(word) and NEGATION.search(quoted)))
        for word in SWEEPING.findall(case.statement.words.lower())
    )
    is_of_all = case.is_of_all or (is_sweeping and not (citations or queries))
    for query in queries:
        if any(name not in shares for name in query["documents"]):  # a table that was extracted from them
            is_of_all |= is_sweeping or bool(COUNTING.search(query["sql"]))
        if is_sweeping and (seen := _share_seen(query)) < 1:
            yield f"query {query['id']}", seen
    names = [ground.excerpt.document for ground in case.grounds.cited if ground.kind == "document"]
    for name in dict.fromkeys(names) if is_sweeping or case.is_of_all else ():
        # A table counts as read once it is queried, but this claim rests on a few of its rows.
        if name in evidence.documents.large_tables and not any(
            name in query["documents"] for query in queries
        ):
            yield (
                name,
                min(
                    0.99,
                    evidence.documents.share(
                        name, [r for r in evidence.state.shown if r["document"] == name]
                    ),
                ),
            )
        elif shares.get(name, 1) < 1:
            yield name, shares[name]
    if is_of_all and (read := sum(shares.values())) < len(shares):
        yield "", read / len(shares)


def _share_seen(query: Query) -> float:
    """Rows in no order are a sample, unless they are all there."""
    if re.search(r"\border\s+by\b", query["sql"], re.IGNORECASE):
        return 1
    limit = re.search(r"\blimit\s+(\d+)\W*$", query["sql"], re.IGNORECASE)
    is_cut = limit and query["row_count"] == int(limit[1]) and not COUNTING.search(query["sql"])
    return 0 if is_cut else ROWS_SEEN / max(ROWS_SEEN, query["row_count"])
