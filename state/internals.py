"""All that leans on LangGraph's internals. tests/test_internals.py has a test for each assumption."""

from asyncio import AbstractEventLoop, run_coroutine_threadsafe
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import UUID, uuid4

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.checkpoint.base import BaseCheckpointSaver, empty_checkpoint
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER, START
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel._read import ChannelRead
from langgraph.runtime import get_runtime
from langgraph.types import StreamWriter

Graph = CompiledStateGraph[Any, None, Any, Any]
Saver = BaseCheckpointSaver[Any]

NIL = str(UUID(int=0))  # the task id under which all that a caller writes is stored
NEVER = 10**9  # steps between snapshots

callers_loop: ContextVar[AbstractEventLoop] = ContextVar("callers_loop")  # where the graph is awaited


@dataclass
class Log:
    """Entries among a checkpoint's pending writes, each under a task id of its own, which LangGraph passes over.

    Adding one never replaces another, so two workers lose nothing of each other's. With no checkpointer,
    nothing is kept.
    """

    saver: Saver | None = None
    checkpoint: RunnableConfig = field(default_factory=RunnableConfig)
    channel: str = ""
    _lacks_checkpoint: bool = False

    @classmethod
    def of_thread(cls, saver: Saver | None, thread: str | None, name: str, namespace: str = "") -> Self:
        """In a namespace that no graph reads, and that goes when the thread is deleted."""
        return cls(saver, _config(thread, namespace + name, NIL), name)

    def read(self) -> list[Any]:
        """In no particular order."""
        if not self.saver:
            return []
        saved = self._call("get_tuple", self.checkpoint)
        self._lacks_checkpoint = not saved
        writes = (saved and saved.pending_writes) or []
        return [entry for task, channel, entry in writes if channel == self.channel and task != NIL]

    def append(self, entry: Any) -> None:
        if not self.saver:
            return
        where = self.checkpoint.get("configurable", {})
        if self._lacks_checkpoint and where["checkpoint_id"] == NIL:
            root = _config(where["thread_id"], where["checkpoint_ns"], None)
            self._call("put", root, {**empty_checkpoint(), "id": NIL}, {"step": -1}, {})
            self._lacks_checkpoint = False
        self._call("put_writes", self.checkpoint, [(self.channel, entry)], str(uuid4()))

    def _call(self, method: str, *args: Any) -> Any:
        try:
            return getattr(self.saver, method)(*args)
        except NotImplementedError:  # a checkpointer may have async methods alone
            coroutine = getattr(self.saver, f"a{method}")(*args)
            return run_coroutine_threadsafe(coroutine, callers_loop.get()).result()


@dataclass(frozen=True)
class Place:
    """Where a node is running."""

    node: str
    task: str  # the same when the step is run again
    checkpoint: str
    namespace: str  # the graph's own, where it is a part of another
    thread: str | None
    user: str | None  # whom the server has authenticated
    saver: Saver | None
    emit: (
        StreamWriter  # one is made for each call of a graph, and lives as long, so it also tells calls apart
    )

    @classmethod
    def of(cls, config: RunnableConfig) -> Self:
        runtime, configurable = get_runtime(), config.get("configurable", {})
        at, saver = runtime.execution_info, configurable.get(CONFIG_KEY_CHECKPOINTER)
        user = getattr(configurable.get("langgraph_auth_user"), "identity", None)
        assert at
        return cls(
            node=config.get("metadata", {})["langgraph_node"],
            task=at.task_id,
            checkpoint=at.checkpoint_id,
            namespace=at.checkpoint_ns.rpartition("|")[0],
            thread=at.thread_id and str(at.thread_id),
            user=None if user == "anonymous" else user,
            saver=saver if isinstance(saver, BaseCheckpointSaver) else None,
            emit=runtime.stream_writer,
        )

    def step_log(self, name: str) -> Log:
        """What is added here is found again when the step is run again."""
        return Log(self.saver, _config(self.thread, self.namespace, self.checkpoint), name)


def read_channels(config: RunnableConfig, names: Sequence[str]) -> dict[str, Any]:
    """The state, for a branch that a `Send` has given only its payload."""
    return ChannelRead.do_read(config, select=[*names])


def overwrite(value: Any) -> Any:
    """A write that goes past the reducer: LangGraph's `Overwrite`, as plain JSON."""
    return {"__overwrite__": value}


class DictChannel(DeltaChannel[Any]):
    """It holds a plain dict, whatever type the state reads that into."""

    def __init__(self, reducer: Any, typ: Any = None, snapshot_frequency: int = NEVER) -> None:
        super().__init__(reducer, dict, snapshot_frequency=snapshot_frequency)


def guard_input(graph: Graph, check: Callable[[Any], None]) -> None:
    """What `check` refuses is never stored, and so leaves the thread as it was."""

    class Guarded(EphemeralValue[Any]):
        def update(self, values: Sequence[Any]) -> bool:
            for given in values:
                check(given)
            return super().update(values)

    graph.channels[START] = Guarded(graph.builder.input_schema)


def declare_subgraph(graph: Graph, node: str, subgraph: Graph) -> None:
    """So that Studio draws it, and `get_state` finds its checkpoints."""
    graph.nodes[node].subgraphs = [subgraph]


def without_checkpointer() -> RunnableConfig:
    """For a subgraph of the running node."""
    return merge_configs(get_config(), {"configurable": {CONFIG_KEY_CHECKPOINTER: None}})


def stored_writes(saver: Saver, checkpoint: RunnableConfig, channel: str) -> list[Any]:
    """What a DeltaChannel holds at a checkpoint, unfolded: its last whole value, if any, and each write since."""
    saved = saver.get_tuple(checkpoint)
    if saved and (whole := saved.checkpoint["channel_values"].get(channel)) is not None:
        return [getattr(whole, "value", whole)]
    history = saver.get_delta_channel_history(config=checkpoint, channels=[channel])[channel]
    writes = [getattr(seed, "value", seed)] if (seed := history.get("seed")) is not None else []
    for _, _, write in history["writes"]:
        is_whole = isinstance(write, dict) and write.keys() == overwrite(None).keys()
        writes = [*write.values()] if is_whole else [*writes, write]
    return writes


def set_values(saver: Saver, checkpoint: RunnableConfig, values: Mapping[str, Any]) -> None:
    """Change a checkpoint where it stands. Its next steps, their ids and their pending writes stay."""
    saved = saver.get_tuple(checkpoint)
    assert saved
    saved.checkpoint["channel_values"].update(values)
    versions = saved.checkpoint["channel_versions"]
    versions |= {name: saver.get_next_version(None, None) for name in values if name not in versions}
    where = saved.config.get("configurable", {})
    parent = saved.parent_config or _config(where["thread_id"], where["checkpoint_ns"], None)
    saver.put(parent, saved.checkpoint, saved.metadata, {})


def _config(thread: str | None, namespace: str, checkpoint: str | None) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}}
