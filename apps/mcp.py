"""`convener mcp`: the graphs as tools, over standard input and output."""

import json
import time
from bisect import bisect
from collections.abc import Mapping
from importlib.metadata import version
from itertools import accumulate, count
from typing import Any

from ..runs import Options, Request, find, load
from ..runs.job import Asked
from ..runs.request import INPUTS, SUBJECTS
from ..runs.saved import Saved
from ..runs.store import Kind
from ..services.extras import missing
from ..services.threads import spawn
from ..state.errors import InputError, RunError, describe, suggestion
from ..state.events import Event
from ..state.fields import Fields, Name, about
from ..state.inputs import Count
from .hosting import Jobs
from .views import wording
from .views.defuse import defused, defused_data
from .views.memo import memo_markdown

try:
    import anyio
    from anyio.to_thread import run_sync
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
except ImportError:
    raise missing("mcp", "convener mcp") from None

DESCRIPTIONS: dict[Kind, str] = {
    "panel": "Get a second opinion on a decision, a plan or a document. Guests answer on their own, a director "
    "presses them where they differ, and a brief is written.",
    "tasks": "Work toward an objective that takes several steps, such as research in documents. Tasks are "
    "planned and carried out until its criteria are met, and a report is written.",
    "extract": "Read every document into a table, with a quote behind each value. Use it for a question about all, "
    "each or how many. Give `columns`, a `question` to be answered from the table, or both.",
}
ADVICE = (
    " The run sees nothing of your conversation and opens no file: pass the text of all that matters in "
    "`documents`. If the status is `running`, call `result` with the run's id. Pass its flags, its coverage and "
    "what is still open on to the user."
)
# The schema takes up an assistant's context, so it lists only these. Any other input field works too.
SHARED = ["documents", "form", "length", "language", "token_budget", "max_cost"]
LISTED = {
    "panel": ["topic", "background", "options", "guests", "purpose", "under_review", "max_turns", *SHARED],
    "tasks": ["objective", "done_when", "max_tasks", *SHARED],
    "extract": ["question", "columns", "per", "limit", *SHARED],
}
TEXTS, OBJECTS = ({"type": "array", "items": {"type": kind}} for kind in ("string", "object"))
# Some hosts show their model this alone, so it holds all that the text does.
RESULT = {
    "run": {"type": "string", "description": "The id, for `result` and for `convener show`."},
    "status": {"enum": ["running", "finished"]},
    "progress": {"type": "string", "description": "While it is running."},
    "memo": {"type": "string", "description": "Markdown to hand on: the answer with its flags and notes."},
    "answer": {"type": "string", "description": "Markdown, as the model wrote it."},
    "flags": OBJECTS | {"description": "Claims that no source bears out."},
    "sources": OBJECTS,
    "coverage": {"type": ["object", "null"], "description": "How many of the documents were read."},
    "open": TEXTS | {"description": "Points that were not settled, and criteria that were not met."},
    "table": {"type": "object", "description": "Of an extraction: the first rows, and `row_count`."},
    "warnings": TEXTS,
    "stop_reason": {"type": ["string", "null"]},
    "vote": {"type": ["object", "null"]},
    "usage": {"type": "object"},
}
OUTPUT = {"type": "object", "properties": RESULT, "required": ["run", "status"]}
WAIT = 50  # seconds; hosts end a call after 60
HEARTBEAT = 5  # seconds; many clients give up on a call that is silent for long
TABLE = 30_000  # characters of rows in one result; hosts cut off a longer one


class Fetch(Fields):
    run: Name
    first_row: Count = about("Of an extraction's table, to get later rows.", 1)


def serve(options: Options) -> None:
    jobs, server = Jobs(options), Server("convener", version("convener"))

    @server.list_tools()
    async def list_tools() -> list[types.Tool]:
        fetch = types.Tool(
            name="result",
            description=f"Wait up to {WAIT} s for a run, and get its result or its progress. It costs nothing.",
            inputSchema=Fetch.model_json_schema(),
            outputSchema=OUTPUT,
            annotations=types.ToolAnnotations(readOnlyHint=True),
        )
        return [*map(_tool, DESCRIPTIONS), fetch]

    @server.call_tool(validate_input=False)  # the input's own errors name the cure
    async def call_tool(name: Any, arguments: dict[str, Any]) -> types.CallToolResult:
        until = time.monotonic() + WAIT
        started = None
        try:
            if name != "result":
                started = await run_sync(jobs.start, _request(name, arguments))
            fetch = Fetch.parse({"run": started} if started else arguments)
            run_id = _id_of(fetch.run, jobs)
            if progress := await _follow(run_id, jobs, until, server):
                return _running(run_id, progress)
            return await run_sync(lambda: _result(load(_id_of(run_id, jobs)), fetch.first_row))
        except anyio.get_cancelled_exc_class():  # before its id was given out, nobody could fetch the run
            with anyio.CancelScope(shield=True):
                await run_sync(jobs.stop, started or "")
            raise
        except Exception as error:
            return types.CallToolResult(content=[_text(describe(error))], isError=True)

    async def listen() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        spawn(lambda: anyio.run(listen)).result()  # here, a signal would wait for the next line of input
    finally:
        jobs.close()


def _tool(kind: Kind) -> types.Tool:
    schema = INPUTS[kind].model_json_schema()
    schema["properties"] = {name: schema["properties"][name] for name in LISTED[kind]}
    schema["$defs"].get("Person", {}).get("properties", {}).pop("human", None)
    return types.Tool(
        name=kind,
        description=DESCRIPTIONS[kind] + ADVICE,
        inputSchema=schema | {"required": ["documents" if kind == "extract" else SUBJECTS[kind]]},
        outputSchema=OUTPUT,
        annotations=types.ToolAnnotations(idempotentHint=False),
    )


def _request(kind: Kind, arguments: Mapping[str, Any]) -> Request:
    if kind not in INPUTS:
        raise InputError(f'There is no tool "{kind}". {suggestion(kind, [*INPUTS, "result"])}')
    given = INPUTS[kind].parse(arguments).model_dump(exclude_unset=True)
    guests = given.get("guests", [])
    if given.get("review") or any(guest.get("human") for guest in guests):
        raise InputError('A tool call cannot wait for a person. Leave out "human" and "review".')
    return Request(kind, given)


def _id_of(name: str, jobs: Jobs) -> str:
    if refusal := jobs.errors.get(name):
        raise InputError(refusal)
    return find(name).id


async def _follow(run_id: str, jobs: Jobs, until: float, server: Server) -> str | None:
    """The latest news, if the run is still going when the time is up."""
    context, steps = server.request_context, count(1)
    token = context.meta and context.meta.progressToken
    seen, news, told = 0, f"Run {run_id} has started.", -float("inf")
    while (job := jobs.get(run_id)) or find(_id_of(run_id, jobs)).status == "running":
        events, seen = job.since(seen) if job else ([], 0)  # another program may be driving it
        latest = [*filter(None, map(_news, events))]
        news = latest[-1] if latest else news
        if time.monotonic() > until:
            return news
        if token is not None and (latest or time.monotonic() - told > HEARTBEAT):
            told = time.monotonic()
            await context.session.send_progress_notification(token, next(steps), message=defused(news))
        await anyio.sleep(0.1)
    return None


def _news(event: Event | Asked) -> str | None:
    match event["event"]:
        case "notice":
            return event["text"]
        case "working":
            return f"{event['text']}: {100 * event['done'] // max(1, event['total'])}%"
        case "cast":
            return f"The guests are {', '.join(guest['name'] for guest in event['guests'])}."
        case "opening":
            return f"{event['opening']['guest']} has given an opening."
        case "turn":
            return f"Turn {event['turn']['turn']}: {event['turn']['speaker']} has spoken."
        case "research":
            return f"Looking up: {event['question']}"
        case "result":
            return f"Task {event['task']['id']} is {event['task']['status']}: {event['task']['title']}"
        case "progress":
            return f"{event['done']:,} of {wording.count(event['total'], 'document')} have been read."
        case "writing":
            return "Writing the answer."
    return None


def _running(run_id: str, news: str) -> types.CallToolResult:
    progress = f'{news} The run goes on. Call result with {{"run": "{run_id}"}}, and do not start it again.'
    result = {"run": run_id, "status": "running", "progress": progress}
    return types.CallToolResult(content=[_text(progress)], structuredContent=defused_data(result))


def _result(saved: Saved, first_row: int) -> types.CallToolResult:
    run, document = saved.run, saved.document
    if run.status != "finished":
        cause = run.error or ("It waits for a person." if saved.waiting else "Interrupted.")
        raise RunError(f"{cause} The run is saved. To go on: convener resume {run.id}")
    unmet = [criterion["text"] for criterion in document.get("criteria") or [] if not criterion["met"]]
    result: dict[str, Any] = {
        name: document.get(name)
        for name in ("run", "status", "coverage", "warnings", "stop_reason", "vote", "usage")
    }
    result |= {
        "memo": memo_markdown(saved),
        "answer": document["answer"] or "",
        "flags": [claim for claim in document["claims"] if claim["status"] != "supported"],
        "sources": saved.answer.get("sources", []) if saved.answer else [],
        "open": document.get("open_questions") or unmet,
    }
    parts = [
        result["memo"],
        *([f"The vote: {wording.outcome(result['vote'])}."] if result["vote"] else []),
        *(f"Still open: {point}" for point in result["open"]),
        *(f"Warning: {warning}" for warning in document["warnings"]),
        f"Run {run.id}. {wording.ending(saved)} {wording.spending(saved.usage)}",
    ]
    if table := document.get("table"):
        rows = table["rows"][first_row - 1 :]
        sizes = accumulate(len(json.dumps(row, ensure_ascii=False)) for row in rows)
        rows = rows[: bisect([*sizes], TABLE) or 1]
        result["table"] = {
            "columns": table["columns"],
            "rows": rows,
            "first_row": first_row,
            "row_count": len(table["rows"]),
            "estimate": document["estimate"],  # for reading the rest
        }
        parts.append(json.dumps(result["table"], ensure_ascii=False))
    return types.CallToolResult(content=[_text("\n\n".join(parts))], structuredContent=defused_data(result))


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=defused(text))
