"""The schemas and the limits that both graphs are built with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field, fields, make_dataclass
from functools import cache
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, tool
from langgraph.channels import EphemeralValue
from langgraph.graph import START
from langgraph.graph.state import CompiledStateGraph
from pydantic import create_model

from ..state import limits
from ..state.channels import Input
from ..state.errors import InputError, suggestion
from ..state.inputs import RunInput

Graph = CompiledStateGraph[Any, None, Any, Any]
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


def with_limits(graph: Graph) -> Graph:
    graph.channels[START] = Input(graph.builder.input_schema)
    return graph.with_config(LIMITS)


def as_tools(tools: Tools) -> list[BaseTool]:
    return [each if isinstance(each, BaseTool) else tool(each) for each in tools]


def given_fields(defaults: RunInput) -> dict[str, Any]:
    return {name: getattr(defaults, name) for name in defaults.model_fields_set}


def check_roles(models: Mapping[str, Any], roles: Collection[str]) -> None:
    for role in models.keys() - roles:
        raise InputError(f'There is no role "{role}". {suggestion(role, roles)}')
