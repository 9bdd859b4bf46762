"""The answer with its flags and notes, and what came before it."""

from collections.abc import Sequence

from ...state.records import Answer, Query
from ..views import markup, wording
from ..views.memo import Memo
from .lines import Line, Prose

STYLES = {"unsupported": "bold red", "unconfirmed": "yellow"}


def memo_lines(memo: Memo) -> list[Line | Prose]:
    # A pipe gets the text as it was written, so none of it is escaped.
    text = memo.spelled(markup.unbroken(memo.prose))
    lines: list[Line | Prose] = [*(Line(caveat, "yellow") for caveat in memo.caveats), Prose(text)]
    lines += [Line(""), Line(memo.coverage, "dim")] if memo.coverage else []
    for note in memo.notes:
        style = STYLES.get(note.status or "", "dim")
        lines.append(Line(memo.sentence(note), style, 2, f"[{note.number}] ", "dim"))
    return [*lines, Line(""), Prose(memo.appendix)] if memo.appendix else lines


def earlier_lines(earlier: Sequence[Answer], queries: Sequence[Query] = ()) -> list[Line | Prose]:
    lines: list[Line | Prose] = []
    for each in earlier:
        lines += [Line(""), Line(each["question"], lead="Earlier answer to: ")]
        lines += memo_lines(Memo(each, queries, with_entries=True, states_facts=False))
        lines += [Line(f"Warning: {warning}", "yellow") for warning in each.get("warnings", [])]
        if vote := each["vote"]:
            lines.append(Line(wording.outcome(vote), indent=2, lead="Vote: "))
            for name, ballot in vote["after"].items():
                lines.append(Line(f"{name}: {ballot['option'] or 'no vote'}", indent=4))
    return lines
