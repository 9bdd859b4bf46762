"""Models: one call to one of them, its prompt, its faults, and the embedded model."""

from .agents import AgentModel, invoke
from .call import Call, complete
from .chat import QUIET, Chat, ChatModel, is_chat_model
from .embedded.server import EMBEDDING_CONTEXT, serve
from .faults import Fatal, Fault, NoTools, TooLong, as_error, diagnose
from .forms import LIST, Form, Number, Numbers, Text, between, one_of, record
from .gate import Gate, gate_of
from .model import Model, OnText
from .prompt import Part, Prompt
from .replies import ModelRetry, Reply, as_list, bullets, choice, fields_of, named, numbers, storable
from .request import Request
from .templates import Templates

__all__ = [
    "EMBEDDING_CONTEXT",
    "LIST",
    "QUIET",
    "AgentModel",
    "Call",
    "Chat",
    "ChatModel",
    "Fatal",
    "Fault",
    "Form",
    "Gate",
    "Model",
    "ModelRetry",
    "NoTools",
    "Number",
    "Numbers",
    "OnText",
    "Part",
    "Prompt",
    "Reply",
    "Request",
    "Templates",
    "Text",
    "TooLong",
    "as_error",
    "as_list",
    "between",
    "bullets",
    "choice",
    "complete",
    "diagnose",
    "fields_of",
    "gate_of",
    "invoke",
    "is_chat_model",
    "named",
    "numbers",
    "one_of",
    "record",
    "serve",
    "storable",
]  # fmt: skip
