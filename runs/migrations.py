"""All that knows an older stored format. A migration changes a run's last checkpoint, and leaves its history.

1  Documents are overlapping passages. The brief or the report is all that there is of an answer.
2  Spending is kept in the state. An answer is spread over it, and a follow-up clears it.
3  Spending is in the meter's log. An answer is a record.

A run of format 1 that was resumed as format 2 has some of each, so a step goes by what it finds.
"""

from collections.abc import Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import StateSnapshot

from ..services.budget import METER, Meter
from ..services.language import Language
from ..state.internals import Graph, Log, set_values, stored_writes
from ..state.panel import PanelState
from ..state.records import Answer, DocumentText, Point, Range
from ..state.usage import add_up, total
from .store import FORMAT, Run

Values = dict[str, Any]

OVERLAP = 60  # characters that two passages of format 1 share, at most
ENDINGS = {"check", "brief", "report"}  # the steps before which format 2 held a draft as its answer


def migrate(run: Run, saver: SqliteSaver, graph: Graph) -> None:
    (version,) = saver.conn.execute("PRAGMA user_version").fetchone()
    if version == FORMAT:  # it was migrated, and the record was not saved after
        return
    thread: RunnableConfig = {"configurable": {"thread_id": run.id}}
    snapshot = graph.get_state(thread, subgraphs=True)
    if snapshot.values.get("setup"):
        stored = graph.get_state(snapshot.config).values  # without the writes of branches that have finished
        values = stored | _documents(stored, stored_writes(saver, snapshot.config, "passages"))
        values |= _panel(values) if run.kind == "panel" else {}
        values |= _answer(values, snapshot)
        set_values(saver, snapshot.config, {k: v for k, v in values.items() if v is not stored.get(k)})
    for research in _subgraphs(snapshot):
        set_values(saver, research.config, _draft(research.values, research))
    if snapshot.created_at:
        _fill_meter(run, saver, snapshot)
    saver.conn.execute(f"PRAGMA user_version = {FORMAT}")


def _documents(values: Values, writes: list[Any]) -> Values:
    """Format 1 kept no ranges of what was shown, so all of it counts as shown."""
    entries: list[DocumentText] = []
    place, before, last_line = None, "", 0
    for passage in (passage for write in writes for passage in write):
        source, text = passage["source"], passage["text"]
        name, page, line = source["document"], source.get("page"), source.get("line", 1)
        if place == (name, page) and (shared := _overlap(before, text, None if page else last_line - line)):
            entries[-1]["text"] += text[shared:]
        else:
            entries.append(DocumentText(name=name, text=text, page=page, line=line))
        place, before, last_line = (name, page), text, line + text.count("\n")
    shown = [Range(document=name, first=1, last=10**9) for name in {entry["name"] for entry in entries}]
    return {"library": [*entries, *values["library"]], "shown": [*shown, *values["shown"]]} if entries else {}


def _overlap(before: str, text: str, line_ends: int | None) -> int:
    for length in range(min(OVERLAP, len(text)), 3, -1):
        if before.endswith(text[:length]) and line_ends in (None, text.count("\n", 0, length)):
            return length
    return 0


def _panel(values: Values) -> Values:
    setup, numbers = values["setup"], iter(range(1, len(values["asides"]) + 1))
    go_on = Language.of(setup["topic"], setup["language"]).say("Please go on.")
    asked = [
        turn["text"]
        for turn in values["transcript"][1:]
        if turn["kind"] == "audience" and turn["text"] != go_on
    ]
    purpose = "show" if setup["setting"] and not setup["options"] else "decide"
    unsettled = [
        Point(text=text, status="open", turns=[]) for text in values["minutes"].get("open_questions", [])
    ]
    return {
        "setup": {"purpose": purpose, **setup, "follow_up": asked[-1] if asked else ""},
        "points": values["points"] or unsettled,
        "asides": [
            aside | {"finding": next(numbers)} if aside["text"].startswith("[finding ") else aside
            for aside in values["asides"]
        ],
    }


def _answer(values: Values, snapshot: StateSnapshot) -> Values:
    setup, is_panel = values["setup"], "topic" in values["setup"]
    name = "brief" if is_panel else "report"
    whole = values["minutes" if is_panel else "log"].get(name)
    # An input that was refused or failed has left the first step to run again, and the answer as it was.
    if not (whole and values.get("stop_reason") and {*snapshot.next} <= {"__start__", "cast", "plan"}):
        return _draft(values, snapshot)
    text = values.get("answer") or whole
    latest = Answer(
        question=setup["follow_up"] or setup["topic" if is_panel else "objective"],
        answer=text,
        vote=PanelState.of(values).outcome if is_panel else None,
        claims=values.get("claims", []),
        appendix=whole.partition(f"\n\n{text}")[2].strip(),
        warnings=values["warnings"],
        stop_reason=values["stop_reason"],
    )
    return {"latest": latest, "answer": text, "claims": latest.get("claims"), name: whole}


def _draft(values: Values, snapshot: StateSnapshot) -> Values:
    if not (values.get("answer") and ENDINGS & {*snapshot.next}):
        return {}
    draft = {"text": values["answer"], "claims": values.get("claims", []), "tool_calls": []}
    return {"draft": draft, "answer": "", "claims": []}


def _subgraphs(snapshot: StateSnapshot) -> Iterator[StateSnapshot]:
    states = (task.state for task in snapshot.tasks)
    return (state for state in states if isinstance(state, StateSnapshot) and state.created_at)


def _fill_meter(run: Run, saver: SqliteSaver, snapshot: StateSnapshot) -> None:
    """The state has the sums by step and by model, and the journal has the calls of steps that were under way."""
    meter = Meter().open(Log.of_thread(saver, run.id, METER))
    for each in (snapshot, *_subgraphs(snapshot)):
        by_step, by_model = (
            add_up({}, stored_writes(saver, each.config, name)) for name in ("spent", "spent_on")
        )
        steps = {task.id: task.name if each is snapshot else "research" for task in each.tasks}
        for entry in Log(saver, each.config, "convener:journal").read():
            step = steps.get(entry["step"], "earlier")
            for charge in entry["charges"]:
                meter.charge(step, charge.get("model", run.model), total([charge]))
        for step, used in by_step.items():
            meter.charge(step if each is snapshot else "research", "" if by_model else run.model, used)
        for model, used in by_model.items():
            meter.charge("", model, used)
