"""The answer's claims and charts are checked. If one fails, the writer gets one chance to mend it."""

from collections.abc import Sequence

from ...services.charts import chart_faults
from ...state.records import Claim
from ...state.run import RunState, Update
from ..common.calls import CallsFor
from ..common.node import node
from ..common.step import Step
from .calls import mend, whole_answer
from .claims import Check

SHORTEST_MEND = 0.6  # of the answer's length; less is no longer the whole answer


@node
def check(state: RunState, step: Step, *, calls_for: CallsFor) -> Update:
    """Check the answer's claims against their sources."""
    if not (state.setup.check and state.draft):
        return {}
    step.account.release()
    writer, checker = calls_for("writer", state, step), calls_for("checker", state, step)
    text, checked = state.draft["text"], Check(checker, state.draft["tool_calls"])
    claims, queries = checked.claims(text), writer.evidence.queries
    failed, charts = _unsupported(claims), chart_faults(text, queries)
    if (failed or charts) and writer.evidence.exists and writer.reworks_answers:
        call = mend(whole_answer(writer), text, [(c, checked.elsewhere(c)) for c in failed], charts)
        if mended := step.try_call(writer.sharing(call), "The answer stands as first written"):
            is_whole = len(mended) >= SHORTEST_MEND * len(text) and not step.account.cut_off
            again = checked.claims(mended) if is_whole else None
            faults = (len(_unsupported(again or [])), len(chart_faults(mended, queries)))
            if again is not None and faults < (len(failed), len(charts)):
                text, claims = mended, again
            else:
                why = "was only a part of it" if again is None else "failed the check no less"
                step.warn(f"The answer stands as first written, as the writer's mend {why}.")
    step.emit({"event": "claims", "claims": claims})
    return {"draft": {**state.draft, "text": text, "claims": claims}}


def _unsupported(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim["status"] == "unsupported"]
