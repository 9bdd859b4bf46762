"""The answer, the quotes behind its claims, and what came before it."""

from collections.abc import Sequence

from ...state.records import Answer, Claim
from ..views import markup, wording
from .lines import Line, Prose

STYLES = {"supported": "green", "unsupported": "bold red", "unconfirmed": "yellow"}


def answer_lines(text: str, claims: Sequence[Claim]) -> list[Line | Prose]:
    """`text` is the brief or the report, which has the count of claims and the flags."""
    lines: list[Line | Prose] = [Prose(text, claims=claims)]
    if claims:
        lines += [Line(""), Line(f": {wording.support(claims)}", lead="Quotes")]
    for number, claim in enumerate(claims, 1):
        lead = f"{wording.CLAIM_MARKS[claim['status']]} {number}. "
        why = f" ({claim['status']}: {claim['why']})" * (claim["status"] != "supported")
        lines.append(Line(markup.plain(claim["text"]) + why, "", 2, lead, STYLES[claim["status"]], not why))
        for quote in claim["evidence"]:
            lines.append(Line(f"“{' '.join(quote['quote'].split())}” ({wording.place(quote)})", "dim", 7))
    return lines


def earlier_lines(earlier: Sequence[Answer]) -> list[Line | Prose]:
    lines: list[Line | Prose] = []
    for each in earlier:
        lines += [Line(""), Line(each["question"], lead="Earlier answer to: ")]
        lines += answer_lines(
            f"{each['answer']}\n\n{each.get('appendix', '')}".strip(), each.get("claims", [])
        )
        lines += [Line(f"Warning: {warning}", "yellow") for warning in each.get("warnings", [])]
        if vote := each["vote"]:
            lines.append(Line(wording.outcome(vote), indent=2, lead="Vote: "))
            lines += [
                Line(f"{name}: {b['option'] or 'no vote'}", indent=4) for name, b in vote["after"].items()
            ]
    return lines
