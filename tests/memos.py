"""Records of answers, made without a run's checks, so that a view's test chooses each verdict."""

import re

CITATION = re.compile(r"\[([^\[\]]+)\](?!\()")
PLACE = re.compile(r"(.+\.\w+)(?:, (line|page)s? (\d+)(?:-(\d+))?)?")
READ = {"documents": 2, "read": 2, "partly": 0, "unread": [], "left_out": []}


def claim(text, status="supported", why=None, **quote):
    return {"text": text, "status": status, "why": why, "evidence": [quote] if quote else []}


def record(text, *claims, **more):
    """Each claim is looked for after the one before it."""
    placed, cursor = [], 0
    for each in claims:
        cursor = (start := text.index(each["text"], cursor)) + len(each["text"])
        placed.append(each | {"start": start, "end": cursor})
    citations = [
        {"start": found.start(), "end": found.end(), **place}
        for found in CITATION.finditer(text)
        for part in found[1].split("; ")
        if (place := _place(part))
    ]
    answer = {"question": "Which one?", "answer": text, "vote": None, "coverage": READ}
    return answer | {"claims": placed, "citations": citations} | more


def query(sql, columns, rows, number=1):
    found = {"id": number, "sql": sql, "columns": columns, "rows": rows, "row_count": len(rows)}
    return found | {"documents": ["orders.csv"], "literal_columns": [], "notes": []}


def _place(part):
    if found := re.fullmatch(r"(query|task|turn|opening) (\d+)", part):
        return {"query": int(found[2])} if found[1] == "query" else {"entry": part}
    if found := PLACE.fullmatch(part):
        span = {found[2]: int(found[3]), "last": int(found[4] or found[3])} if found[2] else {}
        return {"document": found[1], **span}
    return None
