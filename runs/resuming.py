"""The input that takes a saved run on from where it stands."""

from typing import Any

from langgraph.types import Command

from ..graphs._kinds import GraphKind
from ..state.errors import InputError
from ..state.table import failed_documents
from .request import INPUTS, SUBJECTS
from .saved import Saved


def next_input(
    kind: GraphKind,
    say: str | None,
    caps: dict[str, Any],
    files: dict[str, Any],
    repriced: bool,
    saved: Saved,
) -> Any:
    """`files` has the documents to add, those left out, and an extraction's changes.

    On another model, the run's ceiling is worked out anew.
    """
    run, documents, left_out = saved.run, files.get("documents", []), files.get("left_out", [])
    if saved.ended and say is not None and not say.strip():
        raise InputError("--say is empty. Give the follow-up in words.")
    if run.kind == "extract" and saved.state.setup and (saved.ended or say is None):
        return _to_extraction(kind, say, caps, files, repriced, saved)
    if saved.ended:
        # Refused here, a follow-up leaves no trace on the thread.
        has_more = bool(documents and kind.new_documents(saved.state, documents))
        if documents and not (has_more or say or caps):
            raise InputError("The run has these documents already. To ask about them, add --say TEXT.")
        if say or caps or has_more:
            INPUTS[run.kind].parse({SUBJECTS[run.kind]: say})
            kind.continued(saved.state, saved.meter, caps, say or (run.subject if has_more else ""))
        more = {"messages": say and [{"role": "user", "content": say}], **files}
        return caps | {name: value for name, value in more.items() if value} or None
    if say is not None and not saved.waiting:
        raise InputError(f"Run {run.id} is not waiting for anyone. First finish it: convener resume {run.id}")
    if not saved.state.setup:  # the first step has yet to take the input in
        given = run.input
        changes = caps | {
            name: [*given.get(name, []), *added] if name in ("documents", "left_out") else added
            for name, added in files.items()
        }
        if changes:
            INPUTS[run.kind].parse(given | changes)
            run.save_input(given | changes)
        if not saved.started:
            return given | changes
        return Command(update=changes) if changes else None
    update: dict[str, Any] = (
        {"setup": kind.continued(saved.state, saved.meter, caps)} if caps or repriced else {}
    )
    if documents:
        update |= {"library": kind.new_documents(saved.state, documents), "omitted": left_out}
    return Command(update=update or None, resume=say) if update or say is not None else None


def _to_extraction(
    kind: GraphKind,
    say: str | None,
    caps: dict[str, Any],
    changes: dict[str, Any],
    repriced: bool,
    saved: Saved,
) -> Any:
    if saved.ended and not (say or caps or changes):
        if not any(map(failed_documents, saved.state.extracted)):
            return None
        changes = {"retry": True}
    if not (say or caps or changes or repriced):
        return None
    INPUTS["extract"].parse({"question": say})
    update = kind.revised(
        saved.state, saved.meter, changes, caps, say or ""
    )  # what is refused leaves no trace
    if saved.state.stop_reason:
        again = {"messages": [{"role": "user", "content": say}]} if say else {}
        return caps | changes | again or {"retry": True}
    return Command(update=update)  # new input would set aside the replies that the batch has had
