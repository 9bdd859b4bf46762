"""`convener mcp`: the panel and the task loop as tools, over standard input and output."""

import time
from collections.abc import Mapping
from importlib.metadata import version
from itertools import count
from typing import Any

from ..runs import Options, Request, start
from ..runs.job import Asked, Job
from ..runs.request import INPUTS, SUBJECTS
from ..runs.saved import Saved
from ..runs.store import Kind
from ..services.extras import missing
from ..services.threads import spawn
from ..state.errors import InputError, RunError, describe, suggestion
from ..state.events import Event
from . import hosting
from .views import wording
from .views.defuse import defused, defused_data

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
}
ADVICE = (
    " The run sees nothing of your conversation and opens no file: pass the text of all that matters in "
    "`documents`. It can take minutes. Pass its flags on to the user: they are claims that no source bears out."
)
# The schema takes up an assistant's context, so it lists only these. Any other input field works too.
SHARED = ["documents", "form", "length", "language", "token_budget", "max_cost"]
LISTED = {
    "panel": ["topic", "background", "options", "guests", "purpose", "under_review", "max_turns", *SHARED],
    "tasks": ["objective", "done_when", "max_tasks", *SHARED],
}
RESULT = {
    "run": {"type": "string", "description": "The id, for `convener show` and `convener export`."},
    "answer": {"type": "string", "description": "Markdown."},
    "flags": {"type": "array", "items": {"type": "object"}, "description": "Claims that are not supported."},
    "warnings": {"type": "array", "items": {"type": "string"}},
    "stop_reason": {"type": ["string", "null"]},
    "vote": {"type": ["object", "null"]},
    "usage": {"type": "object"},
}
HEARTBEAT = 5  # seconds; many clients give up on a call that is silent for long


def serve(options: Options) -> None:
    hosting.check(options)
    server = Server("convener", version("convener"))

    @server.list_tools()
    async def list_tools() -> list[types.Tool]:
        return [_tool(kind) for kind in DESCRIPTIONS]

    @server.call_tool(validate_input=False)  # the input's own errors name the cure
    async def call_tool(name: Any, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            job = await run_sync(_start, name, arguments, options)
            return _result(await _follow(job, server))
        except Exception as error:
            return types.CallToolResult(content=[_text(describe(error))], isError=True)

    async def listen() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    spawn(lambda: anyio.run(listen)).result()  # here, a signal would wait for the next line of input


def _tool(kind: Kind) -> types.Tool:
    schema = INPUTS[kind].model_json_schema()
    schema["properties"] = {name: schema["properties"][name] for name in LISTED[kind]}
    schema["$defs"].get("Person", {}).get("properties", {}).pop("human", None)
    return types.Tool(
        name=kind,
        description=DESCRIPTIONS[kind] + ADVICE,
        inputSchema=schema | {"required": [SUBJECTS[kind]]},
        outputSchema={"type": "object", "properties": RESULT, "required": [*RESULT]},
        annotations=types.ToolAnnotations(idempotentHint=False),
    )


def _start(kind: Kind, arguments: Mapping[str, Any], options: Options) -> Job:
    if kind not in INPUTS:
        raise InputError(f'There is no tool "{kind}". {suggestion(kind, INPUTS)}')
    given = INPUTS[kind].parse(arguments).model_dump(exclude_unset=True)
    guests = given.get("guests", [])
    if given.get("review") or any(guest.get("human") for guest in guests):
        raise InputError('A tool call cannot wait for a person. Leave out "human" and "review".')
    return start(Request(kind, given), hosting.for_run(options, kind, [guest["name"] for guest in guests]))


async def _follow(job: Job, server: Server) -> Saved:
    context, steps = server.request_context, count(1)
    token = context.meta and context.meta.progressToken
    seen, news, told = 0, f"Run {job.run.id} has started.", -float("inf")
    try:
        while not job.done:
            events, seen = job.since(seen)
            latest = [*filter(None, map(_news, events))]
            if token is not None and (latest or time.monotonic() - told > HEARTBEAT):
                news, told = latest[-1] if latest else news, time.monotonic()
                await context.session.send_progress_notification(token, next(steps), message=defused(news))
            await anyio.sleep(0.1)
    finally:  # also when the call is cancelled, or the client has gone
        job.cancel()
        with anyio.CancelScope(shield=True):
            await run_sync(job.wait)
    return job.wait()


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
        case "writing":
            return "Writing the answer."
    return None


def _result(saved: Saved) -> types.CallToolResult:
    run, document = saved.run, saved.document
    if run.status != "finished":
        raise RunError(f"{run.error or 'Interrupted.'} The run is saved. To go on: convener resume {run.id}")
    result = {name: document.get(name) for name in RESULT}
    result["flags"] = [claim for claim in document["claims"] if claim["status"] != "supported"]
    parts = [
        document.get("brief") or document["report"],  # the answer, with the vote, the flags and the sources
        *(f"Warning: {warning}" for warning in document["warnings"]),
        f"Run {run.id}. {wording.ending(saved)} {wording.spending(saved.usage)}",
    ]
    return types.CallToolResult(content=[_text("\n\n".join(parts))], structuredContent=defused_data(result))


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=defused(text))
