"""The report: the model answers the objective, and code says how far the work really got."""

from langchain_core.messages import AIMessage

from ...services.text import clip, count_words, one_line, overlap, whole_sentences, without_loops
from ...state.errors import NoReply
from ...state.records import Task
from ...state.run import Update
from ...state.tasks import TasksState
from ..common import budget
from ..common.citations import Citations, section, sources_section
from ..common.step import Step
from .leads import best_read
from .requests import Requests, finding

MOST_LISTED = 20


def report(state: TasksState, step: Step) -> Update:
    """Always runs, whatever ended the loop."""
    step.account.budget.limit = budget.allowance(state.setup, state.used, keeping=(0, 0))
    ask, done = Requests(state, step), state.done
    uses = [(task["id"], task["sources"]) for task in done]
    citations = Citations(
        "task", {task["id"] for task in done}, [s for _, used in uses for s in used], step, "The report"
    )
    met = [f"{one_line(c['text'])} {citations.marks(c['evidence'])}" for c in state.criteria if c["met"]]
    unmet = [one_line(criterion["text"]) for criterion in state.criteria if not criterion["met"]]
    not_run = [
        f"{one_line(state.task(at)['title'])} (task {at}, not run)" for at in state.queue[:MOST_LISTED]
    ]
    failed = [
        f"{one_line(t['title'])} (task {t['id']} failed: {t.get('error')})"
        for t in state.tasks
        if t["status"] == "failed"
    ]
    sections = [
        f"## {ask.language.say('Answer')}\n\n{citations.checked(_answer(ask, step))}",
        section(ask.language, "Criteria met", met),
        section(ask.language, "Still open", [*unmet, *not_run] if unmet else []),
        section(ask.language, "Failed", failed),
        sources_section(ask.language, "task", uses),
    ]
    text = "\n\n".join(filter(None, sections))
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": text})
    return {
        "log": {"report": text},
        "messages": [AIMessage(text, name="report")],
        **result(state),
        "report": text,
    }


def result(state: TasksState) -> Update:
    """The output's fields that are not kept in the state under their own names."""
    return {
        "objective": state.setup["objective"],
        "report": state.log.get("report") if state.stop_reason else None,
    }


def _answer(ask: Requests, step: Step) -> str:
    if not (done := ask.state.done):
        return "No task was finished, so there is no answer."
    try:
        # A small model's results mix what it read with what it made up, so it reports from their sources.
        passages = best_read(ask.state, step) if ask.small else []
        answer = step.model.ask(
            ask.report(passages), lambda r: without_loops(whole_sentences(r.text)) if r.cut else r.text
        )
    except NoReply as why:
        step.warn(f"The report only lists the results. The model wrote none, as {why}.")
        return "\n".join(
            f"- {one_line(t['title'])}: {clip(one_line(t['result'] or ''), 600)} [task {t['id']}]"
            for t in done
        )
    return _cited(answer, done) if ask.small else answer


def _cited(answer: str, done: list[Task]) -> str:
    """A small model cites at random. So code marks where the task that bears the text out changes."""

    last = 0

    def marked(line: str) -> str:
        nonlocal last
        support, task_id = max(((overlap(line, finding(t)), t["id"]) for t in done), key=lambda hit: hit[0])
        if support < 0.6 or task_id == last or count_words(line) < 4 or "[task" in line:
            return line
        last, words = task_id, line.rstrip()
        return f"{words} [task {task_id}]{line[len(words) :]}"

    return answer if "```" in answer else "".join(map(marked, answer.splitlines(keepends=True)))
