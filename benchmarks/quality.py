"""How good the results are, on two public sets, with the model that the settings name.

    python benchmarks/quality.py hiddenbench DATA/hiddenbench.json --skip 10
    python benchmarks/quality.py fanoutqa DATA/fanoutqa.jsonl --skip 10

Panels and task loops run through the command. Each result is kept as JSON in the folder that --work names,
so the same command goes on where it stopped, and scores again what is there.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from convener.graphs import build_panel
from convener.nodes.common.evidence import Evidence, parts_of
from convener.nodes.common.step import Step
from convener.services.bundle import Services
from convener.services.llm import Call, Part, Prompt, Templates
from convener.services.text import overlap, terms
from convener.state.tasks import TasksSetup, TasksState
from langgraph.checkpoint.memory import InMemorySaver

TOLD = 0.6  # the share of a fact's telling words that its holder must have said
SENTENCE_END = r"\n|(?<=[a-z0-9]{3}\.) +(?=[A-Z])"  # not after an initial, or "St."


@cache
def services():
    return Services(Templates("convener.nodes.tasks"))


def kept(file, work):
    if not file.exists():
        started = time.monotonic()
        result = work() | {"seconds": round(time.monotonic() - started)}
        file.write_text(json.dumps(result, ensure_ascii=False, indent=1), "utf-8")
    return json.loads(file.read_text("utf-8"))


def command(kind, given, documents=()):
    with tempfile.TemporaryDirectory() as folder:
        file, docs = Path(folder, "input.json"), Path(folder, "notes")
        file.write_text(json.dumps(given), "utf-8")
        docs.mkdir()
        for document in documents:
            (docs / document["name"]).write_text(document["text"], "utf-8")
        flags = ["--file", file, "--json", *["--docs", docs] * bool(documents)]
        run = subprocess.run([sys.executable, "-m", "convener.apps.cli", kind, *flags], capture_output=True)
    if run.returncode:
        sys.exit(run.stderr.decode(errors="replace")[-2000:])
    return json.loads(run.stdout)


def report(scores):
    """Each case's counts as they come, and then their sums."""
    parts, wholes = Counter(), Counter()
    for name, seconds, score in scores:
        print(name, score, f"{seconds} s", flush=True)
        parts.update({measure: part for measure, (part, _) in score.items()})
        wholes.update({measure: whole for measure, (_, whole) in score.items()})
    for measure, whole in wholes.items():
        print(f"{measure:48} {parts[measure]} of {whole} ({parts[measure] / whole:.0%})")
    print()


# HiddenBench: each guest alone knows one fact, and only the pooled facts give the right option.


def hiddenbench(cases, _all, work, args):
    report(panel(case, work) for case in cases)
    if args.informed:
        report(informed(case, work) for case in cases)


def decision(case):
    return {
        "topic": case["description"],
        "background": case["shared_information"],
        "options": case["possible_answers"],
        "seed": case["id"],
    }


def panel(case, work):
    facts, right = case["hidden_information"], case["correct_answer"]
    guests = [{"name": f"Participant {number}", "notes": fact} for number, fact in enumerate(facts, 1)]
    given = decision(case) | {"guests": guests, "min_turns": len(guests), "max_turns": len(guests)}
    result = kept(work / f"{case['id']}.json", lambda: command("panel", given))
    openings = {opening["guest"]: opening["text"] for opening in result["openings"]}

    def told(guest):
        turns = [turn["text"] for turn in result["transcript"] if turn["speaker"] == guest["name"]]
        return overlap(guest["notes"], " ".join([openings.get(guest["name"], ""), *turns])) >= TOLD

    def right_votes(when):
        return sum(ballot["option"] == right for ballot in result["vote"][when].values()), len(guests)

    speakers = {turn["speaker"] for turn in result["transcript"] if turn["kind"] == "guest"}
    score = {
        "guests who had a turn": (len(speakers), len(guests)),
        "private facts told": (sum(map(told, guests)), len(guests)),
        "right first votes": right_votes("before"),
        "right last votes": right_votes("after"),
        "right winner": (int(result["vote"]["winner"] == right), 1),
    }
    return case["id"], result["seconds"], score


def informed(case, work):
    """The first vote of one guest who is told everything."""

    def vote():
        graph, config = build_panel(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "alone"}}
        guest = {
            "name": "Participant",
            "description": "Decides carefully.",
            "notes": case["hidden_information"],
        }
        cast = {
            "guests": [guest],
            "director": {"name": "Chair", "description": "Leads."},
            "refine_topic": False,
        }
        graph.invoke(decision(case) | cast, config, interrupt_after=["vote"])
        return graph.get_state(config).values["minutes"]["before"]["Participant"]

    ballot = kept(work / f"{case['id']}-informed.json", vote)
    is_right = ballot["option"] == case["correct_answer"]
    return case["id"], ballot["seconds"], {"right when told everything": (int(is_right), 1)}


# FanOutQA: a question needs several look-ups, in a folder that has a note for each step of each question.


def fanoutqa(cases, every, work, args):
    steps = (step for case in (every if args.all_notes else cases) for step in case["steps"])
    notes = [
        {"name": f"n{number}.md", "text": f"{step['question']}\n{', '.join(flat(step['answer']))}\n"}
        for number, step in enumerate(steps, 1)
    ]
    folder = work / f"{len(notes)}-notes"
    folder.mkdir(exist_ok=True)

    def loop(case):
        run = partial(command, "tasks", {"objective": case["question"]}, notes)
        return kept(folder / f"{case['id']}.json", run)

    def baseline(case):
        return kept(folder / f"{case['id']}-once.json", lambda: one_retrieval(case, loop(case), notes))

    for design, run in (("the loop", loop), ("one retrieval of equal size", baseline)):
        report(
            (case["id"], run(case)["seconds"], scored(case, run(case)["answer"], design)) for case in cases
        )


def one_retrieval(case, loop, notes):
    """The same search and model, with as many characters as all of the loop's tasks were shown."""
    state = TasksState(setup=TasksSetup(key=case["id"], run=case["id"]), library=notes)
    step, read = Step(services()), {s.get("document") for task in loop["tasks"] for s in task["sources"]}
    evidence, room = Evidence(state, step), sum(len(note["text"]) for note in notes if note["name"] in read)
    passages = (
        evidence.documents.whole()
        if evidence.fits("writer")
        else evidence.best(case["question"], "writer", room)
    )
    prompt = Prompt([Part("Answer the question in full, from the passages.")])
    call = Call("baseline", "writer", prompt.then(*parts_of(passages), case["question"]), 400)
    return {"answer": step.try_call(call, "No answer") or "", "passages": len(passages), "of": len(notes)}


def scored(case, answer, design):
    wanted = case["answer"]
    lines = [plain(line) for line in re.split(SENTENCE_END, re.sub(r"\[[^\]]*\]", "", answer))]
    pairs = [
        (plain(name), plain(value))
        for name, values in (wanted.items() if isinstance(wanted, dict) else [("", wanted)])
        for value in flat(values)
    ]
    anywhere = sum(value in "".join(lines) for _, value in pairs)
    beside = len({*pairs} & {*paired(lines, pairs)}) if isinstance(wanted, dict) else anywhere
    return {f"{design}: beside its name": (beside, len(pairs)), f"{design}: anywhere": (anywhere, len(pairs))}


def paired(lines, pairs):
    """A value belongs to the name before it, or to the one after it in a sentence that leads with a value.

    Names that are only listed, as in "A, B and C bat left", share what follows them.
    A name within a value, as in "Mexico: Mexico City", is part of that value.
    """
    names, values = {name for name, _ in pairs}, {value for _, value in pairs}
    phrases = names | {value for value in values if any(name in value for name in names)}
    pattern = "|".join(re.escape(phrase.strip()) for phrase in sorted(phrases, key=len, reverse=True))
    owners = []
    for line in lines:
        found = re.finditer(f"(?<= )({pattern})(?= )", line)
        cuts = [at for phrase in found if f" {phrase[0]} " in names for at in phrase.span()]
        before, *rest = (line[start:end] for start, end in pairwise([0, *cuts, len(line)]))
        if not rest:
            yield from ((owner, value) for owner in owners for value in values if value in line)
            continue
        leads, texts = any(value in before for value in values), [before, *rest[1::2]]
        named = [f" {name} " for name in rest[::2]]
        text = ""
        beside = zip(named, texts, strict=False) if leads else zip(named[::-1], texts[::-1], strict=False)
        for name, between in beside:
            text = between if between.strip() not in ("", "and") else text
            yield from ((name, value) for value in values if value in text)
        owners = named[-1:]


def flat(value):
    if isinstance(value, dict):
        return [text for pair in value.items() for part in pair for text in flat(part)]
    if isinstance(value, list):
        return [text for item in value for text in flat(item)]
    return [{True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)]


def plain(text):
    return f" {' '.join(terms(re.sub(r'(?<=[0-9]),(?=[0-9])', '', text)))} "


def main():
    sets = {"hiddenbench": hiddenbench, "fanoutqa": fanoutqa}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    option = parser.add_argument
    option("set", choices=sets)
    option("data", type=Path)
    option("--skip", type=int, default=0, metavar="N", help="pass over the first N cases")
    option("--count", type=int, metavar="N", help="take N cases in file order; default: 10")
    option("--sample", type=int, metavar="N", help="take N cases at random instead")
    option("--seed", type=int, default=0, help="chooses the sample")
    option("--work", type=Path, default=Path("build/quality"), help="where each result is kept")
    option("--informed", action="store_true", help="hiddenbench: also ask one guest who is told everything")
    option(
        "--all-notes", action="store_true", help="fanoutqa: search the notes of every question in the file"
    )
    args = parser.parse_args()

    text = args.data.read_text("utf-8")
    every = json.loads(text) if args.set == "hiddenbench" else [*map(json.loads, text.strip().split("\n"))]
    cases = every[args.skip :]
    count = min(args.sample or args.count or 10, len(cases))
    cases = random.Random(args.seed).sample(cases, count) if args.sample else cases[:count]
    model = services().chat().name
    work = args.work / re.sub(r"\W+", "-", f"{args.set} {model}")
    work.mkdir(parents=True, exist_ok=True)
    print(f"{model}, {len(cases)} cases", flush=True)
    sets[args.set](cases, every, work, args)


if __name__ == "__main__":
    main()
