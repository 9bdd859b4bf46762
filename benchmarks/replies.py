"""Whether real replies arrive untouched, and whether reading a reply takes linear time.

    python benchmarks/replies.py DATA/replies.jsonl

Each line of the file is a JSON object with a "reply". A scripted model gives it, through the whole graph.
The exit status is 1 if a reply was changed, or if ten times the characters took over 25 times as long.
"""

import json
import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from running import discuss, speeches, work
from scripted import KINDS, Script, cut

SIZES = (100_000, 1_000_000)
MOST_GROWTH = 25
FILLERS = [
    ".",
    " ",
    "\n",
    ". ",
    "家",
    "[",
    "(",
    "{",
    "*",
    "```\n",
    "\n- ",
    "Bo: ",
    "<think>",
    "[a.md, line 1] ",
]
PANEL = {"guests": ["Ana", "Bo"], "selection": "round-robin", "max_turns": 1, "token_budget": 10**9}
TASKS = {"max_tasks": 1, "token_budget": 10**9}
# With a document there are tools to call, and citations and claims to check.
DOCUMENTS = {"documents": [{"name": "a.md", "text": "The rent is 900 euros."}]}


class Saying(Script):
    """One kind of call gets the reply. Its words must not be taken for an instruction in later prompts."""

    def __init__(self, kind, reply):
        super().__init__(**{kind: reply})
        self.reply = reply.strip()

    def __call__(self, text, body=None):
        return super().__call__(text.replace(self.reply, ""), body)


def arrivals(reply):
    """The text as it reached the user in each place, with the run's warnings."""
    loop = work(Saying("execute", reply), **TASKS)
    yield "a task's result", loop["tasks"][0]["result"], loop["warnings"]
    loop = work(Saying("report", reply), **TASKS)
    yield "the report", loop["answer"] if loop["answer"] in loop["report"] else None, loop["warnings"]
    panel = discuss(Saying("speak", reply), **PANEL)
    yield "a speech", speeches(panel)[0], panel["warnings"]


def untouched(path):
    cases = [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line.strip()]
    outcomes = {}
    for number, case in enumerate(cases, 1):
        for place, text, warnings in arrivals(case["reply"]):
            is_whole = text == case["reply"].strip()
            outcomes.setdefault(place, []).append((is_whole, bool(warnings)))
            if warnings or not is_whole:
                print(f"  line {number}, as {place}: {'whole' if is_whole else 'CHANGED'}", *warnings)
    for place, pairs in outcomes.items():
        whole, warned = map(sum, zip(*pairs, strict=True))
        print(f"As {place}: {whole} of {len(cases)} untouched, {warned} with a warning")
    return all(is_whole for pairs in outcomes.values() for is_whole, _ in pairs)


def seconds(filler, size):
    """Of processor time for both graphs, when every call gets this reply. Every other one counts as cut off."""
    text = f"It is so{filler * (size // len(filler))}and so."
    began = time.process_time()
    for run, given in ((discuss, PANEL), (work, TASKS)):
        run(Script(**{kind: [cut(text), text] for kind in KINDS}), **given, **DOCUMENTS)
    return time.process_time() - began


def linear(path):
    os.environ["CONVENER_SMALL"] = "1" if path == "small" else "0"
    print(f"\nSeconds on the {path} path, for {SIZES[0]:,} and {SIZES[1]:,} characters of:")
    seconds("-", 10)  # the first run loads what the others need
    passed = True
    for filler in FILLERS:
        short, long = (seconds(filler, size) for size in SIZES)
        is_linear = long <= MOST_GROWTH * short
        print(f"  {filler!r:20} {short:6.2f} {long:6.2f}{'' if is_linear else '  NOT LINEAR'}", flush=True)
        passed &= is_linear
    return passed


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    os.environ["CONVENER_SMALL"] = "0"
    sys.exit(not all([untouched(sys.argv[1]), linear("main"), linear("small")]))
