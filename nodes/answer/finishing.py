"""The draft becomes a record, with what code knows, and only now takes the place of the answer before it."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage

from ...services.text import one_line
from ...state.records import Answer, Cited, Claim, Coverage
from ...state.run import RunState
from ..common.calls import Calls, CallsFor
from ..common.citations import Addresses, Entry, citations_in, cited_sources, doubt, mark
from ..common.node import node
from ..common.step import Step
from .writing import drafted


@node
def finish(state: RunState, step: Step, *, calls_for: CallsFor, name: str) -> dict[str, Any]:
    """Put the result together. `name` is what the graph calls the answer with its appendix."""
    calls = calls_for("writer", state, step)
    draft = state.draft or drafted(calls)  # under a caller's tight step limit
    if state.setup.check and not state.draft and calls.evidence.exists:
        step.warn("The answer's claims were not checked, as the run had no step left for that.")
    text, claims, say = draft["text"], draft["claims"], calls.language.say
    cited_sources(text, calls.evidence, calls.record, step, f"The {name}")
    sources = _sources(text, calls, Entry("", tool_calls=draft["tool_calls"]))
    outcome = calls.outcome()
    sections = {heading: _listed(items) for heading, items in outcome.items()} | {
        "Checks": _checks(claims, calls),
        "Sources": _listed([": ".join(filter(None, (s["name"], ", ".join(s["places"])))) for s in sources]),
    }
    appendix = "\n\n".join(f"## {say(heading)}\n\n{body}" for heading, body in sections.items() if body)
    answer = Answer(
        question=state.goal,
        answer=text,
        vote=state.outcome,
        claims=claims,
        citations=[mark(citation, calls.evidence) for citation in citations_in(text, calls.evidence)],
        sources=sources,
        coverage=(coverage := calls.evidence.coverage()),
        appendix=appendix,
        gaps=[*draft.get("gaps", []), *(["open"] if outcome.get("Still open") else [])],
        warnings=[*step.account.warnings],
        stop_reason=state.stop_reason,
    )
    title = "" if text.startswith("# ") else f"## {say('Answer')}"
    full_text = f"{title}\n\n{text}\n\n{appendix}".strip()
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": full_text})
    return state.result | {
        "draft": None,
        "latest": answer,
        "earlier": _replaced(state),
        "answer": text,
        "claims": claims,
        "coverage": coverage,
        name: full_text,
        "messages": [AIMessage(full_text, name=name)],
        "usage": step.account.meter.usage,
        "usage_by_model": step.account.meter.by_model,
    }


def _replaced(state: RunState) -> list[Answer]:
    if (
        state.answer and not state.latest
    ):  # an older thread in a caller's checkpointer, which no migration reaches
        return [Answer(question=state.subject, answer=state.answer, vote=None, claims=state.claims)]
    return [state.latest] if state.latest else []


def _checks(claims: Sequence[Claim], calls: Calls[Any]) -> str:
    say, doubtful = calls.language.say, [claim for claim in claims if claim["status"] != "supported"]
    if not (claims or calls.states_facts or calls.evidence.documents):
        return ""
    lines = []
    if not calls.evidence.exists:
        lines.append(
            say(
                "This run had no documents and no tools. "
                "Any fact that you did not give it is the model's own, and unchecked."
            )
        )
    if claims:
        count = say("{supported} of {all} claims are supported by their sources.")
        lines.append(count.format(supported=len(claims) - len(doubtful), all=len(claims)))
    elif calls.evidence.exists and calls.state.setup.check:
        lines.append(say("The answer cites no source, so nothing in it was checked."))
    lines += _coverage(calls.evidence.coverage(), say)
    flags = _listed([f"**{c['status']}**: “{one_line(c['text'])}” {c['why']}" for c in doubtful])
    return f"{' '.join(lines)}\n\n{flags}".strip()


def _coverage(coverage: Coverage, say: Callable[[str], str]) -> list[str]:
    counts = coverage | {"unread": len(coverage["unread"]), "left_out": len(coverage["left_out"])}
    if coverage["read"] == coverage["documents"] and not coverage["left_out"]:
        return [say("Every document was read.")] * bool(coverage["documents"])
    whole = say("Documents read: {read} of {documents} in full, {partly} in part and {unread} not at all.")
    return [
        text.format(**counts)
        for text in (whole, *[say("Files left out: {left_out}.")] * bool(counts["left_out"]))
    ]


def _sources(answer: str, calls: Calls[Any], writing: Entry) -> list[Cited]:
    """What the answer cites, itself or through a turn or a task."""
    evidence, record = calls.evidence, {**calls.record, "answer": writing}
    direct, addresses = citations_in(answer, evidence), Addresses(evidence, record, calls.given)
    entries = (record[name] for name in dict.fromkeys(c.name for c in direct) if name in record)
    places: dict[str, dict[str, int]] = {}
    for citation in (*direct, *(c for entry in entries for c in citations_in(entry.text, evidence))):
        if citation.kind == "address" and citation.name in addresses:
            places.setdefault(citation.name, {})
        elif citation.kind == "query" and not doubt(citation, evidence, record):
            for name in evidence.queries[citation.number]["documents"]:
                places.setdefault(name, {})[citation.name] = citation.number
        elif citation.kind == "document" and not doubt(citation, evidence, record):
            found = places.setdefault(citation.name, {})
            found |= {citation.place: citation.first} if citation.first else {}
    return [Cited(name=name, places=sorted(found, key=found.__getitem__)) for name, found in places.items()]


def _listed(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
