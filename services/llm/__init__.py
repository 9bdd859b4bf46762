"""Models: one call to one of them, its prompt, its faults, and the embedded model."""

from .agents import Agent, call
from .chat import QUIET, Chat, ChatModel
from .embedded.server import EMBEDDING_CONTEXT, serve
from .faults import Fatal, Fault, NoTools, TooLong, as_error, diagnose, with_retries
from .model import Model, OnText
from .prompt import Part, Prompt
from .replies import (
    BULLET,
    INTEGER,
    TEXT,
    Reply,
    Schema,
    Unreadable,
    as_list,
    as_text,
    bullets,
    choice,
    fields_of,
    list_of,
    named,
    numbers,
    one_of,
    record,
    storable,
)
from .request import Request
from .templates import Templates

__all__ = [
    "BULLET",
    "EMBEDDING_CONTEXT",
    "INTEGER",
    "QUIET",
    "TEXT",
    "Agent",
    "Chat",
    "ChatModel",
    "Fatal",
    "Fault",
    "Model",
    "NoTools",
    "OnText",
    "Part",
    "Prompt",
    "Reply",
    "Request",
    "Schema",
    "Templates",
    "TooLong",
    "Unreadable",
    "as_error",
    "as_list",
    "as_text",
    "bullets",
    "call",
    "choice",
    "diagnose",
    "fields_of",
    "list_of",
    "named",
    "numbers",
    "one_of",
    "record",
    "serve",
    "storable",
    "with_retries",
]
