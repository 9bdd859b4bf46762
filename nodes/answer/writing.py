"""The answer is written, in one piece or in parts."""

from dataclasses import replace
from typing import Any

from ...services.llm import Call
from ...state.errors import NoReply, RunError
from ...state.records import Gap, ToolCall
from ...state.run import Draft, RunState, Update
from ..common.calls import Calls, CallsFor
from ..common.node import node
from ..common.step import Step
from .calls import PART_WORDS, count_parts, outline, part, whole_answer

TOOL_ROUNDS = 8
USUAL_WORDS = 600  # where no length is asked for
SAFE_SHARE = 0.9  # of the room, as a model keeps to a length only roughly


@node
def write(state: RunState, step: Step, *, calls_for: CallsFor) -> Update:
    """Write the answer, for someone who was not there."""
    update = Update(draft=drafted(calls_for("writer", state, step)))
    return update | {"stop_reason": "budget"} if step.is_out_of_budget else update


def drafted(calls: Calls[Any]) -> Draft:
    step = calls.step
    step.account.release()
    if decided := calls.decided():
        return Draft(text=decided, claims=[], tool_calls=[])
    asked, whole = calls.answer_words, _within_the_budget(calls)
    parts = _in_parts(calls, whole) if count_parts(calls) > 1 else []
    text = "\n\n".join(filter(None, parts))
    gaps: dict[Gap, bool] = {"limit": calls.answer_words != asked, "part": bool(text) and None in parts}
    used: list[ToolCall] = []
    try:
        text = text or step.call_with_tools(
            whole, calls.tools, TOOL_ROUNDS, used, lambda text: step.emit({"event": "writing", "text": text})
        )
    except NoReply as why:
        step.warn(f"Code put the answer together. The model wrote none, as {why}.")
    gaps |= {"unwritten": not text, "part": gaps["part"] or bool(step.account.cut_off)}
    if not text and step.is_out_of_budget:
        step.account.check_losses(tolerated=0)
    if not (text := text or calls.stand_in()) and not step.is_nested:
        cap = step.account.binding_cap if step.is_out_of_budget else None
        cure = f"Give a higher {cap}" if cap else "Try again, or use another model"
        raise RunError(f"The model wrote no answer, and the run has no other work to show. {cure}.", cap)
    return Draft(text=text, claims=[], tool_calls=used, gaps=[gap for gap in gaps if gaps[gap]])


def _within_the_budget(calls: Calls[Any]) -> Call:
    """A shorter answer that is whole beats one that breaks off, or lacks parts."""
    whole, asked, model = whole_answer(calls), calls.answer_words, calls.step.model(calls.role)
    wanted, parts = asked or USUAL_WORDS * calls.reworks_answers, count_parts(calls)
    reply_tokens = calls.language.bytes(wanted) // 4
    if not wanted or model.affords(whole.request, reply_tokens // parts, parts + (parts > 1)):
        return whole
    fitting = int(SAFE_SHARE * wanted * model.room_for_reply(whole.request) / reply_tokens)
    words = min(wanted, PART_WORDS, max(100, fitting // 50 * 50))
    if words < wanted:
        instead = f", not {asked:,}" if asked else ""
        calls.step.warn(f"The budget leaves room for an answer of about {words:,} words{instead}.")
        calls.state.setup = calls.state.setup.but(length=words)
    return replace(whole_answer(calls), max_tokens=whole.max_tokens)


def _in_parts(calls: Calls[Any], whole: Call) -> list[str | None]:
    step = calls.step
    if not (
        plan := step.try_call(calls.sharing(outline(calls, whole)), "The answer is written in one piece")
    ):
        return []

    def write_part(number: int) -> str | None:
        return step.try_call(
            calls.sharing(part(calls, whole, plan.parts, number)), f"Part {number} of the answer is missing"
        )

    return step.account.each(write_part, range(1, len(plan.parts) + 1))
