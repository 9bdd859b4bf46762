"""The first step: take the input in, settle the columns, and see what the pass will cost."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from ...services.budget import ANSWER_SHARE
from ...services.estimate import Forecast, Planned
from ...services.llm import storable
from ...state import limits
from ...state.errors import InputError, NoReply, RunError, suggestion
from ...state.extract import ExtractSetup, ExtractState
from ...state.fields import folded, is_blank
from ...state.inputs import Correction, Document, ExtractInput
from ...state.internals import overwrite
from ...state.table import PARTIAL, Column, Reading
from ..answer import ending
from ..common.intake import Received, lowered, new_documents, receive
from ..common.node import node
from ..common.step import Step
from .cells import typed
from .extraction import Extraction, retries
from .small import calls_for

ANSWER_WORDS = 300  # where no length is asked for
ANSWER_BYTES = 600_000  # the most that an answer's calls are likely to need
PROFILE = 4_000  # bytes, usually


@node
def columns(state: ExtractState, step: Step, *, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Start a run, or go on with one. Columns that the user has not given are proposed from the question."""
    changed = _changed(state, getattr(state, "documents", None))
    unchanged = [entry for entry in state.library if entry["name"] not in changed]
    received = receive(replace(state, library=unchanged), step, ExtractInput, "question", defaults)
    given = received.input
    if received.afresh:
        state, ahead = new_run(received, step)
        _refuse_if_large(state, step)
        state.setup = step.fund(state.setup, ahead, afresh=True)
        update = {"restart": True, "library": received.documents, "omitted": received.omitted}
    else:
        step.account.warnings[:] = [each for each in step.account.warnings if not each.startswith(PARTIAL)]
        state, update = revised(state, given, received.caps, given.question, step)
    setup = state.setup.but(last_message=received.last_message)
    if not setup.columns:
        per = given.per if "per" in given.model_fields_set else None
        try:
            proposed, its_per = step.call(calls_for("planner", state, step).propose(per)).wanted()
        except NoReply as why:
            raise RunError(f"The model proposed no columns, as {why}. Give some, or try again.") from why
        setup = setup.but(columns=proposed, per=per or its_per)
        setup = step.fund(setup, forecast(replace(state, setup=setup), step))
    step.emit({"event": "columns", "columns": setup.columns, "per": setup.per})
    return update | {"setup": setup, "stop_reason": state.stop_reason, "draft": None}


def extraction(state: ExtractState, step: Step) -> Extraction:
    setup = state.setup
    library = step.services.library(setup.key, state.library)
    names = library.names[: setup.limit]
    return Extraction(
        step, library, names, setup.order, state.readings, setup.parallel, step.services.prompts
    )


def new_run(received: Received[ExtractInput], step: Step) -> tuple[ExtractState, Forecast]:
    """The state before any call, and the calls that lie ahead."""
    given = received.input
    if not received.documents:
        raise InputError('There is nothing to read. Give "documents" (--docs).', "documents")
    if given.corrections or given.drop_columns:
        raise InputError("A new run has no table to change. Leave out corrections and drop_columns.")
    wanted, answers = [column.record for column in given.columns], bool(given.question) and given.limit != 0
    setup = received.new_setup(ExtractSetup, step, columns=wanted, answers=answers)
    state = ExtractState(setup=setup, library=received.documents)
    return state, forecast(state, step)


def continued(state: ExtractState, caps: Mapping[str, Any], follow_up: str, step: Step) -> ExtractSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    return revised(state, ExtractInput(), caps, follow_up, step)[0].setup


def revised(
    state: ExtractState, given: ExtractInput, caps: Mapping[str, Any], follow_up: str, step: Step
) -> tuple[ExtractState, dict[str, Any]]:
    """The state with an input's changes, and the writes that make them, but for the setup. Raises InputError."""
    old, changed = state.setup, _changed(state, given.documents)
    if "per" in given.model_fields_set and given.per != old.per:
        raise InputError.at("per", f"this run has a row for each {old.per}. Start a new one to change that.")
    kept = [entry for entry in state.library if entry["name"] not in changed]
    added = new_documents(given.documents, kept, step)
    places = {name: at for at, name in enumerate(entry["name"] for entry in state.library)}
    library = sorted([*kept, *added], key=lambda entry: places.get(entry["name"], len(state.library)))
    update: dict[str, Any] = {"library": added, "omitted": [each.model_dump() for each in given.left_out]}
    if changed:
        shown = [part for part in state.shown if part["document"] not in changed]
        update |= {"library": overwrite(library), "shown": overwrite(shown)}
    for name in changed:
        if (reading := state.readings.get(name)) and any(row["corrected"] for row in reading["rows"]):
            step.warn(f"{name} has changed, so its row is read anew, without your corrections.")

    # An input that only corrects a cell, drops a column or asks a question pays for no reading.
    retries = bool(given.retry or given.columns or given.documents or caps or given.limit is not None)
    limit = old.limit if given.limit is None else given.limit
    setup = lowered(old.but(**caps), caps, step).but(
        columns=_columns(old.columns, given), limit=limit, round=old.round + retries,
        follow_up=follow_up or old.follow_up,
    )  # fmt: skip
    state = replace(state, setup=setup, library=library, readings=state.readings | dict.fromkeys(changed))
    update["readings"] = dict.fromkeys(changed) | _corrected(state, given.corrections)
    state.readings |= update["readings"]
    is_left = bool(extraction(state, step).todo)
    reads, answers_so_far = (
        is_left and (retries or not state.stop_reason),
        len(state.earlier) + bool(state.latest),
    )
    is_owed = (old.answers and old.base == answers_so_far) or (state.stop_reason == "budget" and bool(caps))
    asks = bool(setup.question or setup.follow_up) and limit != 0
    state.setup = setup.but(answers=bool(follow_up) or (asks and (reads or is_owed)), base=answers_so_far)
    state.stop_reason = state.stop_reason if is_left and not reads else None
    if reads:
        _refuse_if_large(state, step)
    if reads or state.setup.answers:
        state.setup = step.fund(state.setup, forecast(state, step))
    elif asks and state.latest and (given.corrections or given.drop_columns):
        step.warn("The answer was written before the last change to the table. Ask again for a new one.")
    return state, update


def forecast(state: ExtractState, step: Step) -> Forecast:
    setup, reading, nothing = state.setup, extraction(state, step).planned(), Planned(None, 0)
    bare = replace(state, setup=setup.but(columns=[]))  # so that no table is loaded for the estimate
    work = [reading] if reading.call and not state.stop_reason else []
    if not setup.columns:
        work.insert(0, Planned(calls_for("planner", bare, step).propose(None), 1_000))
    spare = [retries(reading)]
    if not setup.answers:
        return Forecast(work, [], work[0] if work else nothing, spare=spare, answer_share=0)
    writer, checker = calls_for("writer", bare, step), calls_for("checker", bare, step)
    last = ending(writer, checker, ANSWER_WORDS, PROFILE)
    share = min(ANSWER_SHARE, ANSWER_BYTES / (ANSWER_BYTES + reading.grown * reading.times))
    return Forecast(work, last, work[0] if work else nothing, spare=spare, answer_share=share)


def _refuse_if_large(state: ExtractState, step: Step) -> None:
    if refusal := extraction(state, step).refusal(state.setup):
        raise InputError(f"{refusal} A limit (--limit 5) tries a few first.", "token_budget")


def _changed(state: ExtractState, documents: Any) -> set[str]:
    """Those that the run has, and that are given again with another text."""
    if is_blank(documents) or not state.library:
        return set()
    old: dict[str, list[str]] = {}
    new: dict[str, list[str]] = {}
    for entry in state.library:
        old.setdefault(entry["name"], []).append(entry["text"])
    given: list[Document] = ExtractInput.parse({"documents": documents}).documents
    for document in filter(lambda document: document.text.strip(), given):
        new.setdefault(document.name, []).append(storable(document.text))
    return {name for name, texts in new.items() if old.get(name, texts) != texts}


def _columns(old: list[Column], given: ExtractInput) -> list[Column]:
    """One with a name that the table has takes its place."""
    by_name = {folded(column["name"]): column for column in old}
    for name in given.drop_columns:
        by_name.pop(folded(_column(old, name, "drop_columns")["name"]), None)
    by_name |= {folded(column.name): column.record for column in given.columns}
    if old and not 0 < len(by_name) <= limits.COLUMNS:
        raise InputError.at(
            "columns", f"a table has 1 to {limits.COLUMNS}, and this would have {len(by_name)}."
        )
    return [*by_name.values()]


def _column(known: list[Column], name: str, field: str) -> Column:
    if found := next((column for column in known if folded(column["name"]) == folded(name)), None):
        return found
    raise InputError.at(field, f'there is no column "{name}". {suggestion(name, (c["name"] for c in known))}')


def _corrected(state: ExtractState, corrections: list[Correction]) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for each in corrections:
        column = _column(state.setup.columns, each.column, "corrections")
        reading = readings.get(each.document) or deepcopy(state.readings.get(each.document))
        rows = [row for row in reading["rows"] if row["at"] or state.setup.per != "item"] if reading else []
        if not reading or each.item > len(rows):
            raise InputError.at("corrections", f'"{each.document}" has no row {each.item}. Read it first.')
        try:
            rows[each.item - 1]["corrected"][column["name"]] = typed(each.value, column)
        except ValueError as wanted:
            raise InputError.at("corrections", f'"{column["name"]}" should be {wanted}.') from None
        readings[each.document] = reading
    return readings
