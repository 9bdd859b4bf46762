"""A scripted model and embedder, for tests and benchmarks."""

import json
import random
import re
import threading
import zlib
from dataclasses import dataclass
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

# What a request is for, by the words of its instruction.
KINDS = {
    "verify": "Check each claim",
    "mend": "A check against the sources failed",
    "part": r"Write part \d+ alone",
    "outline": "Give its outline",
    "sharpen": "Rewrite the topic",
    "propose": "guests whose jobs",
    "persona": "The guests are: ",
    "open": "Give your opening",
    "frame": "From the openings, list",
    "direct": '"question", which names nobody',
    "close": "Close the discussion",
    "respond": r"Give your review|Comment on what|Take up the audience's question",
    "choose_speaker": "Who should speak next",
    "prompt_speaker": "Reply with the question alone",
    "bid": "From 0 to 10",
    "vote": "you vote alone",
    "weigh": "say what the facts require",
    "summarize": "Summarize the discussion",
    "brief": "The discussion is over",
    "speak": "first person",
    "execute": "Your task:",
    "create": "Criteria to judge",
    "prioritize": "Order the numbers",
    "report": "The work is over",
    "plan": "Plan the work",
    "check": "meet this requirement",
    "next_tasks": "Still missing:",
    "probe": r"Ready\?",
}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass
class Call:
    kind: str
    text: str
    body: Any = None

    def find(self, pattern):
        found = re.findall(pattern, self.text)
        return found[-1] if found else None

    @property
    def instruction(self):
        """From the words that tell its kind."""
        return self.text[re.search(KINDS[self.kind], self.text).start() :]

    @property
    def speaker(self):
        return self.find(r"You are (.+?)(?:\. |, and you vote)")

    @property
    def task(self):
        return self.find(r"Your task: (.*)")

    @property
    def next_id(self):
        return int(self.find(r"(?:Number them|numbered) from (\d+)") or 1)

    @property
    def finished(self):
        return [int(number) for number in re.findall(r"^\[task (\d+)\]", self.text, re.MULTILINE)]

    def words(self, count, salt=""):
        """New words for each prompt, and the same ones for the same prompt."""
        dice = random.Random(zlib.crc32(f"{self.text}{salt}".encode()))
        return " ".join(
            "".join(dice.choices(SYLLABLES, k=dice.choice([2, 3]))) for _ in range(count)
        ).capitalize()


def tasks(*titles, first=None):
    """Tasks as a model proposes them. A title may come with its dependencies."""
    entries = [title if isinstance(title, tuple) else (title, []) for title in titles]
    return [
        {"title": title, "depends_on": after} | ({"id": first + at} if first else {})
        for at, (title, after) in enumerate(entries)
    ]


def plan(*titles, criteria=("It is answered",)):
    return {"criteria": list(criteria), "tasks": tasks(*titles)}


def judged(*titles, met=None):
    """`met` is the evidence for the first criterion."""
    return {
        "criteria": [{"criterion": 1, "evidence": met or [], "met": met is not None}],
        "tasks": tasks(*titles),
    }


def review(comment="Noted.", *, agreed=(), disputed=(), **more):
    """The director's word after a speech, with the numbers of the points that it bore on."""
    statuses = dict.fromkeys(agreed, "agreed") | dict.fromkeys(disputed, "disputed")
    return {"points": [{"number": n, "status": s} for n, s in statuses.items()], "comment": comment, **more}


def uses(tool, **args):
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": "1"}])


def _pick(call):
    names = call.find(r"(?:speak next[^:\n]*|pick who answers): (.*?)(?:\?\n|\), .why)")
    return {"speaker": names.split(", ")[-1], "why": "knows about this"} if names else {}


def _said(call, words):
    """The director's words, in a review where one is asked for."""
    return {"points": [], "comment": words} if re.search("Give (your|a last) review", call.text) else words


USUAL = {
    "sharpen": "What exactly should be done?",
    "propose": {
        "guests": [{"job": job, "outlook": f"{job} believes."} for job in ("Farmer", "Banker", "Judge")]
    },
    "open": lambda call: f"{call.words(20)}. {call.words(20, 1)}.",
    "frame": {"points": ["Who pays?"]},
    "persona": lambda call: f"{call.words(20)}.",
    "respond": lambda call: _said(call, f"{call.words(12)}."),
    "choose_speaker": _pick,
    "prompt_speaker": lambda call: f"{call.words(18)}?",
    "direct": lambda call: {
        "comment": f"{call.words(12)}.",
        **_pick(call),
        "question": f"{call.words(18, 1)}?",
    },
    "speak": lambda call: f"{call.words(20)}. {call.words(20, 1)}.",
    "close": lambda call: _said(call, f"{call.words(20)}. Thank you."),
    "bid": {"bid": 5},
    "vote": lambda call: {"reason": "It is best.", "option": call.find(r"Options: (.*?);")},
    "weigh": lambda call: {"required": "The best.", "option": call.find(r"Options:\n- (.*)")},
    "summarize": lambda call: f"{call.words(100)}.",
    "brief": "Do it. It matters [turn 3].",
    "outline": {
        "parts": [{"heading": name, "covers": name, "words": 1000} for name in ("Start", "Middle", "End")]
    },
    "part": lambda call: f"{call.words(30)}.",
    "verify": {"verdicts": []},
    "mend": "",
    "plan": lambda call: plan(call.words(5), call.words(5, 1)),
    "execute": lambda call: f"{call.words(30)}. {call.words(30, 1)}.",
    "create": lambda call: judged(*(call.words(5, at) for at in range(3))),
    "prioritize": lambda call: {"order": [int(n) for n in re.findall(r"^(\d+)\. ", call.text, re.MULTILINE)]},
    "report": "This is the answer. [task 1]",
    "check": "yes",
    "next_tasks": {"tasks": []},
    "probe": "Yes.",
}


class Script:
    """Replies by kind. A list is used up in order and then gives way to the usual reply."""

    def __init__(self, **replies):
        assert replies.keys() <= USUAL.keys()
        self.replies = {
            kind: list(reply) if isinstance(reply, list) else reply for kind, reply in replies.items()
        }
        self.calls = []
        self._lock = threading.Lock()

    def of(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def __call__(self, text, body=None):
        kind = next(kind for kind, words in KINDS.items() if re.search(words, text))
        call = Call(kind, text, body)
        with self._lock:
            self.calls.append(call)
            reply = self.replies.get(kind, USUAL[kind])
            if isinstance(reply, list):
                reply = reply.pop(0) if reply else USUAL[kind]
        reply = reply(call) if callable(reply) else reply
        if reply is None:
            reply = USUAL[kind](call) if callable(USUAL[kind]) else USUAL[kind]
        if isinstance(reply, Exception):
            raise reply
        return json.dumps(reply, ensure_ascii=False) if isinstance(reply, dict) else reply

    @property
    def model(self):
        return ScriptedModel(script=self)


def cut(text):
    return AIMessage(text, response_metadata={"finish_reason": "length"})


def count(text):
    return len(text.encode()) // 4 + 1


class ScriptedModel(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        assert all(message.content or message.type == "ai" for message in messages)
        text = "\n".join(message.text for message in messages)
        reply = self.script(text, options)
        message = reply.model_copy() if isinstance(reply, AIMessage) else AIMessage(reply)
        sent, received = count(text), count(message.text)
        message.usage_metadata = {
            "input_tokens": sent,
            "output_tokens": received,
            "total_tokens": sent + received,
        }
        message.response_metadata = {**message.response_metadata, "model_name": "scripted"}
        return ChatResult(generations=[ChatGeneration(message=message)])


def vector(text, width=256):
    values = [0.0] * width
    for word in re.findall(r"\w+", text.lower()) or [""]:
        values[zlib.crc32(word.encode()) % width] += 1.0
    return values


class WordEmbeddings(Embeddings):
    """Texts are as near as the words that they share."""

    def __init__(self, model="words", width=256):
        self.model, self.width, self.texts = model, width, []

    def embed_documents(self, texts):
        self.texts += texts
        return [vector(text, self.width) for text in texts]

    def embed_query(self, text):
        return self.embed_documents([text])[0]
