"""Running one contender against the scripted server, and reading figures off what the server saw."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from langchain_core.messages import AIMessage

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE.parent / "tests"), str(HERE / "contenders")]

from scene import GUESTS, HOST, TOPIC  # noqa: E402

from scripted import USUAL, Call, Script, judged  # noqa: E402
from scripted_server import Server  # noqa: E402

PEERS = {
    "peer_autogen": ["autogen-agentchat==0.7.5", "autogen-ext[openai]==0.7.5"],
    "peer_supervisor": [
        "langgraph-supervisor==0.0.31",
        "langchain",
        "langchain-openai",
        "langgraph-checkpoint-sqlite",
    ],
    "peer_babyagi": ["langchain-experimental==0.4.2", "langchain-openai"],
}


def our_script():
    """Every turn has 50 words, the host's too, and each wave leads to eight more tasks."""
    return Script(
        respond=lambda call: f"{call.words(16)}.",
        prompt_speaker=lambda call: f"{call.words(33)}?",
        direct=lambda call: (
            USUAL["direct"](call) | {"comment": f"{call.words(16)}.", "question": f"{call.words(33, 1)}?"}
        ),
        speak=lambda call: f"{call.words(50)}.",
        close=lambda call: f"{call.words(50)}.",
        execute=lambda call: f"{call.words(50)}.",
        create=lambda call: judged(*(call.words(5, at) for at in range(8))),
    )


def peer_script(text, body):
    call, names = Call("peer", text), list(GUESTS)
    if "select the next role" in text:
        return names[len(re.findall(r"^Host: .*\.$", text, re.MULTILINE)) % len(names)]
    if "task creation AI" in text:
        return "\n".join(call.words(5, at) for at in range(8))
    if "task prioritization AI" in text:
        return "\n".join(f"{at + 1}. {call.words(5, at)}" for at in range(8))
    handed = sum(message.get("name") in GUESTS for message in body["messages"])
    if body.get("tools") and handed < int(call.find(r"Hand over (\d+)")):
        transfer = {
            "name": f"transfer_to_{names[handed % len(names)].lower()}",
            "args": {},
            "id": f"call_{handed}",
        }
        return AIMessage(f"{call.words(50)}.", tool_calls=[transfer])
    return f"{call.words(50)}."


@dataclass
class Performance:
    calls: list
    seconds: float
    cpu: float
    bytes: int

    @property
    def cpu_ms_a_call(self):
        return 1000 * self.cpu / len(self.calls)

    @property
    def serial(self):
        """The longest chain of calls of which each began after the one before had ended."""
        length, free = 0, 0
        for call in sorted(self.calls, key=lambda call: call.ended):
            if call.began >= free:
                length, free = length + 1, call.ended
        return length

    def uncached(self, remembered):
        """Prompt characters beyond the longest prefix shared with one of the last `remembered` requests."""
        prompts = [
            "".join(
                f"<{m['role']} {m.get('name', '')}>{m.get('content') or ''}{m.get('tool_calls') or ''}"
                for m in call.body["messages"]
            )
            for call in self.calls
        ]
        return sum(
            len(prompt)
            - max(
                (len(os.path.commonprefix([prompt, old])) for old in prompts[max(0, at - remembered) : at]),  # noqa: RUF071
                default=0,
            )
            for at, prompt in enumerate(prompts)
        )

    def floor(self, turns):
        """The topic, the cast and each speech, sent once."""
        speeches = [call.reply for call in self.calls if "first person" in call.text]
        return len(TOPIC + HOST + "".join(GUESTS.values())) + (2 * turns + 1) * sum(map(len, speeches)) / len(
            speeches
        )


def python_for(contender):
    """Each peer has an environment of its own."""
    if contender not in PEERS:
        return sys.executable
    folder = HERE.parent / "build" / contender
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, *PEERS[contender]], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def perform(contender, size, *options, delay=0.0):
    with Server(peer_script if contender in PEERS else our_script(), delay=delay) as server:
        command = [
            python_for(contender),
            "-W",
            "ignore",
            HERE / f"contenders/{contender}.py",
            server.url,
            str(size),
            *options,
        ]
        figures = json.loads(
            subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
        )
    began = figures.pop("began")
    return Performance([call for call in server.served if call.began >= began], **figures)
