"""The commands and their flags. Each imports what it needs, so that help and refusals are quick."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option

app = typer.Typer(
    help="Put a question to a panel, or work toward an objective in tasks. Runs always end, and are saved.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
memory = typer.Typer(help="List and clear the memories that task runs share.", rich_markup_mode=None)
app.add_typer(memory, name="memory")


def flag(metavar: str | None, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


# Numbers are taken as text, so that the input model refuses a bad one as it would in a file.
Value = str | None
Values = list[str] | None
Switch = bool | None
File = Annotated[Path | None, flag("FILE", "Input as YAML, JSON or TOML. Flags override it.", "--file", "-f")]
Docs = Annotated[list[Path] | None, flag("PATH", "A file or folder to draw on and cite. Repeatable.")]
Output = Annotated[
    Path | None,
    flag("FILE", "Save the answer: .md, .html, .docx, .csv, .json or a source file.", "--output", "-o"),
]
Form = Annotated[Value, flag("TEXT", 'The form of the answer, such as "a CSV file".')]
Length = Annotated[Value, flag("N", "Words in the answer. Default: what the question asks for or needs.")]
Check = Annotated[Switch, flag(None, "Check the answer's claims against their sources. Default: yes.")]
Language = Annotated[Value, flag("NAME", "The language to write in. Default: that of your words.")]
Temperature = Annotated[Value, flag("X", "Default: 0.7 for speeches, 0.2 for results.")]
TokenBudget = Annotated[Value, flag("N", "The most tokens that the whole run may use.")]
MaxCost = Annotated[Value, flag("USD", "The most dollars that the whole run may cost.")]
MaxTurns = Annotated[Value, flag("N", "Guest turns at most. Default: five per guest.")]
MaxTasks = Annotated[Value, flag("N", "Tasks to execute at most. Default: 12.")]
Model = Annotated[
    Value, flag("NAME", "PROVIDER:NAME, a model on the server, local, or local:REPOSITORY|FOLDER|FILE.")
]
BaseUrl = Annotated[
    Value, flag("URL", "An OpenAI-compatible server, such as Ollama's http://localhost:11434/v1.")
]
ModelFor = Annotated[
    Values, flag("ROLE=MODEL", "A model for one role, such as writer, or for a guest. Repeatable.")
]
Council = Annotated[Values, flag("MODEL", "Seat this model as a guest. Give two or more.")]
Web = Annotated[bool, Option("--web", help="Let the run search the web.")]
Mcp = Annotated[Path | None, flag("FILE", "Let the run use the servers in this mcpServers JSON.")]
Estimate = Annotated[bool, Option("--estimate", help="Call no model, and say what the run would use.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document. Progress goes to standard error.")]
RunName = Annotated[str, Argument(metavar="RUN", help='An id, a unique prefix of one, or "last".')]


@app.command()
def panel(
    topic: Annotated[Value, Argument(help="What to discuss.", show_default=False)] = None,
    file: File = None,
    guest: Annotated[
        Values, flag("WHO", '"NAME[: ROLE[, AFFILIATION]]". Repeatable. Default: proposed by the model.')
    ] = None,
    human: Annotated[Values, flag("NAME", "Take a seat yourself, new or a guest's.")] = None,
    propose_guests: Annotated[Switch, flag(None, "Have the model add three guests to those named.")] = None,
    director: Annotated[Value, flag("WHO", "Who leads, written as a guest is.")] = None,
    option: Annotated[Values, flag("TEXT", "Something to vote on. Give two or more.")] = None,
    background: Annotated[Values, flag("TEXT", "A fact that everyone knows. Repeatable.")] = None,
    docs: Docs = None,
    web: Web = False,
    mcp: Mcp = None,
    setting: Annotated[Value, flag("TEXT", 'The kind of show, such as "a late-night talk show".')] = None,
    refine_topic: Annotated[Switch, flag(None, "Have the model sharpen the topic. Default: yes.")] = None,
    selection: Annotated[Value, flag("WAY", "director (default), bid or round-robin.")] = None,
    purpose: Annotated[Value, flag("KIND", "decide (default), critique or show.")] = None,
    critique: Annotated[
        Path | None, flag("FILE", "A document to find the flaws in. The topic is then optional.")
    ] = None,
    research: Annotated[Value, flag("N", "How often the director may have a fact looked up.")] = None,
    director_calls: Annotated[
        Value, flag("1|3", "Calls for each of the director's turns. Default: 3.")
    ] = None,
    word_limit: Annotated[
        Value, flag("N", "For each speech. Default: 150, and 50 for a show or a small model.")
    ] = None,
    stop_probability: Annotated[
        Value, flag("X", "The chance of closing after a guest turn. Default: 0.2.")
    ] = None,
    min_turns: Annotated[
        Value, flag("N", "Guest turns before chance may close. Default: two per guest.")
    ] = None,
    max_turns: MaxTurns = None,
    seed: Annotated[Value, flag("N", "Fixes every random draw.")] = None,
    form: Form = None,
    length: Length = None,
    check: Check = None,
    language: Language = None,
    temperature: Temperature = None,
    token_budget: TokenBudget = None,
    max_cost: MaxCost = None,
    model: Model = None,
    model_for: ModelFor = None,
    council: Council = None,
    base_url: BaseUrl = None,
    output: Output = None,
    estimate: Estimate = False,
    json: Json = False,
) -> None:
    """Have a director lead guests through a topic, and get a brief.

    \b
    convener panel "Should our city make buses free?"
    convener panel "Rewrite or refactor?" --guest "Ana: staff engineer" --human Me
    convener panel --critique plan.md --output review.docx
    """
    flags = dict(locals())
    from . import launch, request

    raise Exit(launch.start_run(*request.gather("panel", flags), flags))


@app.command()
def tasks(
    objective: Annotated[Value, Argument(help="What to work toward.", show_default=False)] = None,
    file: Annotated[
        Path | None, flag("FILE", "Input as YAML, JSON or TOML, or a BabyAGI .env.", "--file", "-f")
    ] = None,
    first_task: Annotated[
        Value, flag("TEXT", "The task to start with. Default: written by the model.")
    ] = None,
    done_when: Annotated[Values, flag("TEXT", "A criterion for being done. Repeatable.")] = None,
    max_tasks: MaxTasks = None,
    parallel: Annotated[Value, flag("N", "Tasks at once. 1 is the classic loop. Default: 4.")] = None,
    prioritize: Annotated[Switch, flag(None, "Have the model rank the queue. Default: yes.")] = None,
    context_size: Annotated[Value, flag("N", "Results recalled for each task. Default: 5.")] = None,
    memory: Annotated[Value, flag("NAME", "Share results with the other runs that name this memory.")] = None,
    review: Annotated[Switch, flag(None, "Pause before each wave, to edit the queue.")] = None,
    docs: Docs = None,
    web: Web = False,
    mcp: Mcp = None,
    form: Form = None,
    length: Length = None,
    check: Check = None,
    language: Language = None,
    temperature: Temperature = None,
    token_budget: TokenBudget = None,
    max_cost: MaxCost = None,
    model: Model = None,
    model_for: ModelFor = None,
    base_url: BaseUrl = None,
    output: Output = None,
    estimate: Estimate = False,
    json: Json = False,
) -> None:
    """Work toward an objective in waves of tasks, and get a report.

    \b
    convener tasks "Choose a venue for 40 people" --docs offers/
    convener tasks "Solve world hunger" --first-task "Develop a task list" --parallel 1
    """
    flags = dict(locals())
    from . import launch, request

    raise Exit(launch.start_run(*request.gather("tasks", flags), flags))


@app.command()
def read(file: Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders.")]) -> None:
    """Print a file as a model gets it."""
    from . import documents

    documents.read(file)


@app.command()
def search(
    query: Annotated[list[str], Argument(metavar="QUERY...", help="Each in quotes, as a task might put it.")],
    docs: Annotated[list[Path], flag("PATH", "A file or folder to search. Repeatable.")],
    model: Model = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> None:
    """Print the passages that a task would be given, best first. No chat model is called.

    \b
    convener search "Who pays for a broken tool?" --docs rules/
    """
    from . import documents
    from .request import options_of

    documents.search(query, docs, options_of({"model": model, "base_url": base_url}), json)


@app.command()
def ui(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    web: Web = False,
    mcp: Mcp = None,
    token_budget: TokenBudget = None,
    max_cost: MaxCost = None,
    model: Model = None,
    model_for: ModelFor = None,
    council: Council = None,
    base_url: BaseUrl = None,
) -> None:
    """Start, watch and read runs in your browser. Only this machine can reach the page."""
    flags = dict(locals())
    from ..web import serve
    from .request import operator_options

    serve(operator_options(flags), port, browser)


@app.command("mcp")
def mcp_server(
    web: Web = False,
    mcp: Mcp = None,
    max_turns: MaxTurns = None,
    max_tasks: MaxTasks = None,
    token_budget: TokenBudget = None,
    max_cost: MaxCost = None,
    model: Model = None,
    model_for: ModelFor = None,
    council: Council = None,
    base_url: BaseUrl = None,
) -> None:
    """Serve the tools "panel" and "tasks" to an assistant, over standard input and output."""
    flags = dict(locals())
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
def resume(
    run: RunName,
    say: Annotated[Value, flag("TEXT", "Answer a waiting run, or put a follow-up to a finished one.")] = None,
    docs: Docs = None,
    max_turns: MaxTurns = None,
    max_tasks: MaxTasks = None,
    token_budget: TokenBudget = None,
    max_cost: MaxCost = None,
    model: Model = None,
    model_for: ModelFor = None,
    base_url: BaseUrl = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Go on with a run, on its own model unless you name another.

    \b
    convener resume last
    convener resume 7f3a --max-turns 20
    convener resume 7f3a --say "And what would it cost?"
    """
    flags = dict(locals())
    from . import launch

    raise Exit(launch.resume_run(flags))


@app.command()
def export(
    run: RunName,
    format: Annotated[
        Literal["html", "md", "docx", "json"] | None,
        Option(help="Default: by the ending of --output, else json."),
    ] = None,
    output: Annotated[Path | None, flag("FILE", "Default: standard output.", "--output", "-o")] = None,
    with_notes: Annotated[bool, Option("--with-notes", help="Include the guests' private notes.")] = False,
) -> None:
    """Write a run as one web page, as Markdown, as a Word file or as JSON."""
    from .browse import export_run

    export_run(run, format, output, with_notes)


@app.command()
def delete(run: RunName) -> None:
    """Delete a run. What it added to a named memory stays there."""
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
