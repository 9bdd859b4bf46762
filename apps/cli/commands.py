"""The commands and their flags. Each imports what it needs, so that help and refusals are quick."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option

from ...state.inputs import ExtractInput, PanelInput, TasksInput
from . import flags as shared
from .flags import fields, flag, subject, taking

app = typer.Typer(
    help="Put a question to a panel, work toward an objective in tasks, or read documents into a table. "
    "Runs always end, and are saved.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
memory = typer.Typer(help="List and clear the memories that task runs share.", rich_markup_mode=None)
app.add_typer(memory, name="memory")

RunName = Annotated[str, Argument(metavar="RUN", help='An id, a unique prefix of one, or "last".')]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
SPENDING = fields(PanelInput, "token_budget", "max_cost")
CAPS = [*fields(PanelInput, "max_turns"), *fields(TasksInput, "max_tasks"), *SPENDING]


@app.command()
@taking(
    subject(PanelInput, "topic"),
    shared.FILE,
    flag("guest", "WHO", '"NAME[: ROLE[, AFFILIATION]]". Repeatable. By default proposed.', kind=list[str]),
    flag("human", "NAME", "Take a seat yourself, new or a guest's.", kind=list[str]),
    shared.COUNCIL,
    flag("director", "WHO", "Who leads, written as a guest is."),
    flag("option", "TEXT", "Something to vote on. Give two or more.", kind=list[str]),
    flag("critique", "FILE", "A document to find the flaws in. The topic is then optional.", kind=Path),
    *fields(PanelInput),
    *shared.NEW_RUN,
)
def panel(**flags: Any) -> None:
    """Have a director lead guests through a topic, and get a brief.

    \b
    convener panel "Should our city make buses free?"
    convener panel "Rewrite or refactor?" --guest "Ana: staff engineer" --human Me
    convener panel --critique plan.md --output review.docx
    """
    from . import launch, request

    raise Exit(launch.start_run(*request.gather("panel", flags), flags))


@app.command()
@taking(
    subject(TasksInput, "objective"),
    flag("file", "FILE", "Input as YAML, JSON or TOML, or a BabyAGI .env.", "-f", kind=Path),
    *fields(TasksInput),
    *shared.NEW_RUN,
)
def tasks(**flags: Any) -> None:
    """Work toward an objective in waves of tasks, and get a report.

    \b
    convener tasks "Choose a venue for 40 people" --docs offers/
    convener tasks "Solve world hunger" --first-task "Develop a task list" --parallel 1
    """
    from . import launch, request

    raise Exit(launch.start_run(*request.gather("tasks", flags), flags))


@app.command()
@taking(subject(ExtractInput, "question"), shared.FILE, shared.COLUMN, *fields(ExtractInput), *shared.NEW_RUN)
def extract(**flags: Any) -> None:
    """Read every document into a table of quoted values, and answer a question from it.

    \b
    convener extract "Who may leave on 60 days' notice?" --docs contracts/
    convener extract --docs receipts/ --column Shop --column "Total (number): with tax" --output costs.xlsx
    """
    from . import launch, request

    raise Exit(launch.start_run(*request.gather("extract", flags), flags))


@app.command()
def read(file: Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders.")]) -> None:
    """Print a file as a model gets it."""
    from . import documents

    documents.read(file)


@app.command()
@taking(shared.MODEL, shared.BASE_URL, shared.JSON)
def search(
    query: Annotated[list[str], Argument(metavar="QUERY...", help="Each in quotes, as a task might put it.")],
    docs: Annotated[list[Path], Option(metavar="PATH", help="A file or folder to search. Repeatable.")],
    **flags: Any,
) -> None:
    """Print the passages that a task would be given, best first. No chat model is called.

    \b
    convener search "Who pays for a broken tool?" --docs rules/
    """
    from . import documents
    from .request import options_of

    documents.search(query, docs, options_of(flags), flags["json"])


@app.command()
def query(
    docs: Annotated[list[Path], Option(metavar="PATH", help="A table, or a folder of them. Repeatable.")],
    sql: Annotated[str | None, Argument(help="One SELECT. Without it, the tables are described.")] = None,
    json: Json = False,
) -> None:
    """Query spreadsheets with DuckDB's SQL, as a model would. No model is called.

    \b
    convener query "SELECT region, sum(total) FROM orders GROUP BY ALL" --docs orders.csv
    """
    from .query import run

    run(sql, docs, json)


@app.command()
@taking(shared.WEB, shared.MCP, *SPENDING, *shared.MODELS, shared.COUNCIL)
def ui(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    **flags: Any,
) -> None:
    """Start, watch and read runs in your browser. Only this machine can reach the page."""
    from ..web import serve
    from .request import operator_options

    serve(operator_options(flags), port, browser)


@app.command("mcp")
@taking(shared.WEB, shared.MCP, *CAPS, *shared.MODELS, shared.COUNCIL)
def mcp_server(**flags: Any) -> None:
    """Serve the tools "panel", "tasks", "extract" and "result" to an assistant, on standard input and output."""
    from ..mcp import serve
    from .request import operator_options

    serve(operator_options(flags))


@app.command()
def runs(json: Json = False) -> None:
    """List the saved runs, the newest first."""
    from .browse import list_runs

    list_runs(json)


@app.command()
def show(run: RunName, json: Json = False) -> None:
    """Draw a saved run."""
    from .browse import show_run

    show_run(run, json)


@app.command()
@taking(
    flag("say", "TEXT", "Answer a waiting run, or put a follow-up to a finished one."),
    shared.DOCS,
    shared.COLUMN,
    *fields(ExtractInput, "limit"),
    *CAPS,
    *shared.MODELS,
    shared.OUTPUT,
    shared.JSON,
)
def resume(run: RunName, **flags: Any) -> None:
    """Go on with a run, on its own model unless you name another.

    \b
    convener resume last
    convener resume 7f3a --max-turns 20
    convener resume 7f3a --limit all --column "Due (date)"
    convener resume 7f3a --say "And what would it cost?"
    """
    from . import launch

    raise Exit(launch.resume_run(flags | {"run": run}))


@app.command()
def export(
    run: RunName,
    format: Annotated[
        Literal["html", "md", "docx", "json"] | None,
        Option(help="Default: by the ending of --output, else json."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: printed.")] = None,
    with_notes: Annotated[bool, Option("--with-notes", help="Include the guests' private notes.")] = False,
) -> None:
    """Write a run as a web page, Markdown, a Word file or JSON, or its table as .xlsx, .csv or .tsv."""
    from .browse import export_run

    export_run(run, format, output, with_notes)


@app.command()
def delete(run: RunName) -> None:
    """Delete a run and its vectors. What it added to a named memory stays there."""
    from .browse import delete_run

    delete_run(run)


@memory.command("list")
def list_memories(json: Json = False) -> None:
    """List the named memories."""
    from . import browse

    browse.list_memories(json)


@memory.command()
def clear(name: str) -> None:
    """Delete a named memory."""
    from .browse import clear_memory

    clear_memory(name)
