"""Running either graph on a script, and reading its result."""

import re

from convener.graphs import build_panel, build_tasks
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver

from scripted import WordEmbeddings

THREAD = {"configurable": {"thread_id": "1"}}
CAST = {"director": "Host", "guests": ["Lead", "Lead engineer", "Analyst"]}
TOPIC = {"topic": "Should we move the office?", **CAST, "seed": 1, "max_turns": 4}


def panel_on(script, **options):
    return build_panel(**{"model": script.model, "embeddings": WordEmbeddings(), **options})


def tasks_on(script, **options):
    return build_tasks(**{"model": script.model, "embeddings": WordEmbeddings(), **options})


def discuss(script, build=None, **given):
    return panel_on(script, **build or {}).invoke(TOPIC | given)


def work(script, build=None, **given):
    return tasks_on(script, **build or {}).invoke({"objective": "Plan the launch", **given})


def speeches(result):
    return [turn["text"] for turn in result["transcript"] if turn["kind"] == "guest"]


def speakers(result):
    return [turn["speaker"] for turn in result["transcript"] if turn["kind"] == "guest"]


def executed(script):
    return [call.task for call in script.of("execute")]


def assert_well_formed(result):
    """Director and guest alternate, the guest who is asked answers, and the director closes."""
    turns = result["transcript"]
    assert [turn["turn"] for turn in turns] == list(range(1, len(turns) + 1))
    assert re.fullmatch("a(dg)*d", "".join(turn["kind"][0] for turn in turns))
    for asking, answer in zip(turns[1::2], turns[2::2], strict=False):
        assert asking["next_speaker"] == answer["speaker"]
        assert answer["speaker"] in asking["text"]
    assert turns[-1]["text"] and turns[-1]["next_speaker"] is None
    assert result["messages"][-1].text == result["brief"]
    assert result["answer"] and result["answer"] in result["brief"]


def async_only():
    memory = InMemorySaver()
    lent = ("aget_tuple", "aput", "aput_writes", "aget_delta_channel_history", "get_next_version")
    return type("AsyncOnly", (BaseCheckpointSaver,), {name: getattr(memory, name) for name in lent})()
