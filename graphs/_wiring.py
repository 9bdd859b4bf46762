"""What every graph is built with: its schemas, its ending and its limits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field, fields, make_dataclass
from functools import cache
from types import ModuleType
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, tool
from langgraph.channels import EphemeralValue
from langgraph.graph import END, StateGraph
from langgraph.types import Checkpointer
from pydantic import create_model

from ..nodes import answer
from ..nodes.common.calls import CallsFor
from ..services.bundle import Services
from ..services.llm import Templates
from ..state import limits
from ..state.errors import InputError, suggestion
from ..state.inputs import Caps, RunInput
from ..state.internals import Graph, guard_input
from ..state.run import RunState
from ..state.validate import check_input

Tools = Sequence[BaseTool | Callable[..., Any]]

# The step limit is above any run that the input allows: our own caps end a run, and LangGraph's never does.
LIMITS: RunnableConfig = {
    "recursion_limit": 10 * max(limits.TURNS, limits.TASKS),
    "max_concurrency": limits.PARALLEL + 8,
}


@cache
def schemas(state: type, given: type[RunInput], output: type) -> dict[str, Any]:
    """Input and output that the state does not keep last for one step.

    So documents are not saved at every step, and a second input on a thread is never mixed with the first.
    """
    kept = {each.name for each in fields(state)}
    passing = dict.fromkeys(
        name for name in (*given.model_fields, *output.__annotations__) if name not in kept
    )
    assert not passing.keys() & dir(state), "a channel would hide a property of the state"
    channels = [
        (name, Annotated[Any, EphemeralValue], field(default=None, metadata={"passing": True}))
        for name in passing
    ]
    # Studio offers a chat where `messages` has LangChain's type, which is slow to import.
    messages = (list[AnyMessage], given.model_fields["messages"])
    return {
        "state_schema": make_dataclass(state.__name__, channels, bases=(state,), kw_only=True),
        "input_schema": create_model(given.__name__, __base__=given, messages=messages),
        "output_schema": output,
    }


def add_ending(builder: StateGraph[Any], services: Services, calls_for: CallsFor, last: str) -> None:
    """write → check → `last`, which is also the name of the answer with its appendix."""
    builder.add_node(answer.write(services, calls_for=calls_for))
    builder.add_node(answer.check(services, calls_for=calls_for))
    builder.add_node(last, answer.finish(services, calls_for=calls_for, name=last))
    builder.add_edge("write", "check")
    builder.add_edge("check", last)
    builder.add_edge(last, END)


def to_the_answer(state: RunState, last: str) -> str:
    """Under a caller's tight step limit, the last step writes the answer itself."""
    return "write" if state.remaining_steps > 3 else last


def compiled(builder: StateGraph[Any], checkpointer: Checkpointer, name: str) -> Graph:
    graph = builder.compile(checkpointer, name=name)
    guard_input(graph, check_input)
    return graph.with_config(LIMITS)


def services_for(
    nodes: ModuleType, prompts: Mapping[str, str] | None, tools: Tools, caps: Caps | None, **given: Any
) -> Services:
    """From a builder's arguments. `nodes` is the package that holds the graph's prompts."""
    wrapped = [each if isinstance(each, BaseTool) else tool(each) for each in tools]
    return Services(Templates(nodes.__name__, prompts), tools=wrapped, caps=caps or Caps(), **given)


def check_roles(models: Mapping[str, Any], roles: Collection[str]) -> None:
    for role in models.keys() - roles:
        raise InputError(f'There is no role "{role}". {suggestion(role, roles)}')
