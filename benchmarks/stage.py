"""Running one contender against the scripted server, and reading figures off what the server saw."""

import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from langchain_core.messages import AIMessage

HERE = Path(__file__).parent
BUILD = HERE.parent / "build"
sys.path[:0] = [str(HERE.parent / "tests"), str(HERE / "contenders")]

from scene import GUESTS, HOST, TOPIC, peak_megabytes  # noqa: E402, F401

import scripted  # noqa: E402
from scripted import Call, judged  # noqa: E402
from scripted_server import Server  # noqa: E402
from workloads import lifelike  # noqa: E402

BASELINE = "e03ee26"  # the first release
REVIEW = "Give (your|a last) review"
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


def our_script(baseline=False, **more):
    """Every turn has 50 words, the host's too, and each wave leads to eight more tasks."""

    def says(words):
        def reply(call):
            comment = f"{call.words(words)}."
            return {"points": [], "press": 1, "comment": comment} if re.search(REVIEW, call.text) else comment

        return reply

    def direct(call):
        return usual["direct"](call) | {"comment": f"{call.words(16)}.", "question": f"{call.words(33, 1)}?"}

    replies = {
        "respond": says(16),
        "prompt_speaker": lambda call: f"{call.words(33)}?",
        "direct": direct,
        "speak": says(50),
        "close": says(50),
        "execute": says(50),
        "create": lambda call: judged(*(call.words(5, at) for at in range(8))),
    } | more
    usual = scripted.USUAL
    if not baseline:
        return lifelike(**{"open": replies["speak"]} | replies)
    python_for(BASELINE)
    theirs = runpy.run_path(
        str(BUILD / BASELINE / "source/tests/scripted.py")
    )  # it knows that release's prompts
    usual = theirs["USUAL"]
    return theirs["Script"](**replies)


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


def serial(calls):
    """The longest chain of calls of which each began after the one before had ended."""
    length, free = 0, 0
    for call in sorted(calls, key=lambda call: call.ended):
        if call.began >= free:
            length, free = length + 1, call.ended
    return length


@dataclass
class Performance:
    calls: list
    seconds: float
    cpu: float
    megabytes: float  # that the peak of memory rose by
    bytes: int

    @property
    def cpu_ms_a_call(self):
        return 1000 * self.cpu / len(self.calls)

    @property
    def serial(self):
        return serial(self.calls)

    @property
    def cached_share(self):
        return sum(call.read for call in self.calls) / sum(call.sent for call in self.calls)

    def cost(self, price):
        return sum(
            price.of(c.sent, c.received, cache_read=c.read, cache_written=c.written) for c in self.calls
        )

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


def python_for(name):
    """Each peer has an environment of its own, and so has the baseline."""
    if name not in (*PEERS, BASELINE):
        return sys.executable
    folder = BUILD / name
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        if name == BASELINE:
            subprocess.run(
                ["git", "clone", "--quiet", "--no-checkout", HERE.parent, folder / "source"], check=True
            )
            subprocess.run(["git", "-C", folder / "source", "checkout", "--quiet", name], check=True)
        packages = PEERS.get(name) or [folder / "source", "langchain", "langchain-anthropic"]
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def perform(contender, size, *, baseline=False, delay=0.0, provider=Server, **options):
    python = python_for(BASELINE if baseline else contender)
    script = peer_script if contender in PEERS else our_script(baseline)
    with provider(script) as server, tempfile.TemporaryDirectory() as home:
        server.delay = delay
        command = [python, "-W", "ignore", HERE / f"contenders/{contender}.py", server.url, str(size)]
        command += [f"{key}={json.dumps(value)}" for key, value in options.items()]
        env = os.environ | server.env | {"CONVENER_HOME": home}
        output = subprocess.run(command, stdout=subprocess.PIPE, env=env, check=True).stdout
    figures = json.loads(output.splitlines()[-1])
    began = figures.pop("began")
    return Performance([call for call in server.served if call.began >= began], **figures)
