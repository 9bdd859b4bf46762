"""Runs whose replies are as long as a capable model's, with tables, citations, tool rounds and thinking."""

import json
import os
import re
from dataclasses import dataclass, field
from itertools import cycle, repeat

from convener.graphs._kinds import GraphKind
from langchain_core.messages import AIMessage

from scripted import USUAL, Call, Script, WordEmbeddings, judged, plan
from scripted_server import Server
from standins import Anthropic, OpenAI

PANEL = {"topic": "Which supplier should we choose?", "options": ["North", "South"], "seed": 1}
LONGEST = PANEL | {"stop_probability": 0}
TASKS = {"objective": "Compare the suppliers"}
SYLLABLES = str.maketrans(
    dict.fromkeys("aeiou") | dict(zip("bdfgklmnprstvz", "바다파가카라마나포로사타보자", strict=True))
)


def documents(characters, files=3):
    def text(name):
        lines = (f"{Call('', name).words(16, line)}." for line in range(characters // files // 100))
        return "\n".join(lines)[: characters // files]

    return [{"name": f"offer{n}.md", "text": text(str(n))} for n in range(files)]


def lifelike(rounds=0, thinking=0, words=450, korean=False, **replies):
    """A worker or a guest who is offered tools reads for `rounds` rounds. The answer has `words` words."""

    def prose(call, count, salt=0):
        labels = re.findall(r"\[offer\d.md, lines \d+-\d+\]", call.text)
        cites = cycle(f" {label}" for label in labels[::-7]) if labels else repeat("")
        said = [call.words(min(20, count), f"{salt} {at}") for at in range(max(1, count // 20))]
        said = [each.lower().translate(SYLLABLES) if korean else each for each in said]
        return " ".join(f"{each}{next(cites) if at % 3 else ''}." for at, each in enumerate(said))

    def with_table(count):
        def reply(call):
            done = len(set(re.findall(r"round_\d+", json.dumps(call.body))))
            if done < rounds and "read_document" in str(call.body.get("tools")):
                search = {"name": "search_documents", "args": {"query": call.words(6)}}
                read = {"name": "read_document", "args": {"name": "offer0.md", "start": 1 + 60 * done}}
                return AIMessage("", tool_calls=[(search, read)[done % 2] | {"id": f"round_{done}"}])
            rows = [
                f"| {call.words(2, row)} | {row * 1_250:,} | {call.words(6, -row)} |" for row in range(1, 5)
            ]
            return "\n".join(
                [prose(call, count - 40), "", "| Item | Cost | Note |", "| --- | ---: | --- |", *rows]
            )

        return reply

    def review(call):
        if not re.search("Give (your|a last) review", call.text):
            return prose(call, 35)
        research = f"{call.words(10)}?" if re.search("Research left: [1-9]", call.text) else ""
        points = [{"number": 1, "status": "disputed"}]
        return {
            "points": points,
            "new_point": "",
            "press": 1,
            "research": research,
            "comment": prose(call, 40),
        }

    def answer(call):
        asked = int(call.find(r"(?:Write|length:) about (\d+) words") or words)
        return prose(call, 200 if "a short finding" in call.text else min(words, asked))

    def vote(call):
        against = {option: prose(call, 20, option) for option in PANEL["options"]}
        return {"against": against, "reason": prose(call, 40), "option": "North"}

    def outline(call):
        parts = range(int(call.find(r"in about (\d+) parts")))
        return {
            "parts": [{"heading": call.words(3, n), "covers": call.words(20, n), "words": 1} for n in parts]
        }

    def verify(call):
        """The first claim fails, so the answer is mended."""
        sources = dict(re.findall(r'<source id="(S\d+)".*\n(.*)', call.text))
        cited = enumerate(re.findall(r"Its sources: (S\d+)", call.text), 1)
        *_, written = (each.kind for each in script.calls if each.kind in ("brief", "report", "part", "mend"))
        verdicts = [
            {"claim": n, "quotes": [sources[source]], "sums": [], "own_figures": [], "why": ""}
            | {"verdict": "supported" if n > 1 or written == "mend" else "absent"}
            for n, source in cited
        ]
        return {"verdicts": verdicts}

    def titles(call, count):
        return [call.words(18, at) for at in range(count)]

    replies = {
        "open": with_table(150),
        "speak": with_table(150),
        "frame": lambda call: {"points": [f"{title}?" for title in titles(call, 4)]},
        "respond": review,
        "close": review,
        "prompt_speaker": lambda call: f"{prose(call, 20)[:-1]}?",
        "vote": vote,
        "plan": lambda call: plan(*titles(call, 4)) | {"form": "a memo", "words": words},
        "execute": with_table(400),
        "create": lambda call: judged(*titles(call, 4)),
        "outline": outline,
        "part": lambda call: prose(call, int(call.find(r"heading, in about ([\d,]+)").replace(",", ""))),
        "brief": answer,
        "report": answer,
        "verify": verify,
        "mend": answer,
    } | replies

    def after_thought(usual):
        def reply(call):
            said = usual(call) if callable(usual) else usual
            said = json.dumps(said, ensure_ascii=False) if isinstance(said, dict) else said
            said = AIMessage(said) if isinstance(said, str) else said
            if isinstance(said, AIMessage):
                said.response_metadata["thinking"] = thinking
            return said

        return reply

    script = Script(**{kind: after_thought(reply) for kind, reply in (USUAL | replies).items()})
    return script


@dataclass
class Workload:
    given: dict = field(default_factory=dict)
    script: dict = field(default_factory=dict)
    server: object = OpenAI

    def run(self, kind, given):
        """The estimate, the result and the server."""
        with self.server(lifelike(**self.script)) as server:
            os.environ |= {
                "CONVENER_MODEL": getattr(server, "model", "").removeprefix("openai:")
            } | server.env
            graphs, given = GraphKind(kind, embeddings=WordEmbeddings()), given | self.given
            return graphs.estimate(given), graphs.graph(None).invoke(given), server


WORKLOADS = {
    "no documents": Workload(),
    "60,000 characters of documents": Workload({"documents": documents(60_000)}),
    "large documents, 4 tool rounds": Workload({"documents": documents(200_000)}, {"rounds": 4}),
    "a model that is known to think": Workload(script={"thinking": 1_500}, server=Anthropic),
    "a model that thinks unannounced": Workload(script={"thinking": 1_500}),
    "a server that gives no counts": Workload(server=lambda script: Server(script, usage=False)),
    "an answer of 1,500 words": Workload({"length": 1_500}, {"words": 1_500}),
    "an answer of 6,000 words": Workload({"length": 6_000}, {"words": 6_000}),
    "6,000 words from documents": Workload(
        {"length": 6_000, "documents": documents(8_000)}, {"words": 6_000}
    ),
    "8,000 characters of documents": Workload({"documents": documents(8_000)}),
}
