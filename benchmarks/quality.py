"""How good the results are, on two public sets, with the model that the settings name.

    python benchmarks/quality.py hiddenbench DATA/hiddenbench.json --count 10
    python benchmarks/quality.py fanoutqa DATA/fanoutqa.jsonl --count 10

Each run is checkpointed in the folder that --work names, so the same command goes on where it stopped.
The graphs run as they ship. Only FanOutQA's baselines have a prompt of their own.
"""

import argparse
import json
import re
import sqlite3
import tempfile
import time
from pathlib import Path

from convener.graphs import build_panel, build_tasks
from convener.nodes.common.passages import embed_documents, quoted, relevant
from convener.nodes.common.step import Step
from convener.nodes.tasks.forecast import PASSAGES
from convener.nodes.tasks.leads import NEAR
from convener.services.bundle import Services
from convener.services.llm.chat import Request
from convener.services.llm.prompt import Part, Prompt
from convener.services.llm.templates import Templates
from convener.services.readers.documents import load
from convener.services.text import overlap, terms
from convener.state.inputs import Document
from langgraph.checkpoint.sqlite import SqliteSaver

STATED = 0.6  # the share of a fact's telling words that its holder must have said


def finish(graph, thread, given, **options):
    config = {"configurable": {"thread_id": thread}}
    saved = graph.get_state(config)
    if saved.values and not saved.next:
        return saved.values
    return graph.invoke(None if saved.next else given, config, durability="sync", **options)


def hiddenbench(case, saver, _cases):
    panel = build_panel(checkpointer=saver)
    facts, right = case["hidden_information"], case["correct_answer"]
    common = {
        "topic": case["description"],
        "background": case["shared_information"],
        "options": case["possible_answers"],
        "seed": case["id"],
        "stop_probability": 1,  # close once all have spoken twice and told their notes, to save hours
    }
    guests = [{"name": f"Participant {number}", "notes": fact} for number, fact in enumerate(facts, 1)]
    group = finish(panel, f"group {case['id']}", {**common, "guests": guests})
    # One agent that is told everything: a single guest's first vote, with the same prompt.
    config = {"configurable": {"thread_id": f"alone {case['id']}"}}
    if "before" not in panel.get_state(config).values.get("minutes", {}):
        guest = {"name": "Participant", "description": "Decides carefully.", "notes": facts}
        given = {**common, "guests": [guest], "director": group["director"], "refine_topic": False}
        panel.invoke(given, config, interrupt_after=["vote"], durability="sync")
    informed = panel.get_state(config).values["minutes"]["before"]["Participant"]

    def said(name):
        return " ".join(turn["text"] for turn in group["transcript"] if turn["speaker"] == name)

    def correct(when):
        return [sum(ballot["option"] == right for ballot in group["vote"][when].values()), len(facts)]

    stated = sum(overlap(guest["notes"], said(guest["name"])) >= STATED for guest in guests)
    return {
        "private facts stated": [stated, len(facts)],
        "right votes before": correct("before"),
        "right votes after": correct("after"),
        "right winner": [int(group["vote"]["winner"] == right), 1],
        "right when told everything": [int(informed["option"] == right), 1],
    }


def fanoutqa(case, saver, cases):
    documents = notes(cases)
    given = {"objective": case["question"], "documents": documents}
    report = finish(build_tasks(checkpointer=saver), case["id"], given)["report"]
    answer = report.split("\n## ")[0]  # the criteria and open tasks below it name things too
    wanted = answers(case["answer"])
    texts = {"answers in the loop's report": answer} | {
        f"from one retrieval of {count}": text for count, text in one_retrieval(case["question"], documents)
    }
    return {name: [found(wanted, text), len(wanted)] for name, text in texts.items()}


def notes(cases):
    """A folder with a note for each step of these questions, read as `--docs` reads it."""
    with tempfile.TemporaryDirectory() as folder:
        steps = [step for case in cases for step in case["steps"]]
        for number, step in enumerate(steps, 1):
            text = f"{step['question']}\n{', '.join(answers(step['answer']))}\n"
            Path(folder, f"n{number}.md").write_text(text, "utf-8")
        return load([Path(folder)], lambda event: None, print)


def one_retrieval(question, documents):
    """The same retriever and model, with as many passages as one task gets, and as the loop looks through."""
    step = Step(Services(Templates("convener.nodes.tasks")))
    passages = embed_documents([Document(**document) for document in documents], step)
    for count in (PASSAGES, NEAR):
        nearest = relevant({"key": "baseline", "run": "baseline"}, passages, question, count, step)
        prompt = Prompt([Part("Answer the question in full, from the passages.")])
        request = Request("baseline", prompt.then(*quoted(nearest), question), 400)
        yield count, step.model.ask(request, lambda reply: reply.text)


def answers(value):
    """FanOutQA counts the keys of an answer as well as its values."""
    if isinstance(value, dict):
        return [text for pair in value.items() for part in pair for text in answers(part)]
    if isinstance(value, list):
        return [text for item in value for text in answers(item)]
    return [{True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)]


def found(wanted, text):
    def plain(words):
        return f" {' '.join(terms(re.sub(r'(?<=[0-9]),(?=[0-9])', '', words)))} "

    return sum(plain(answer) in plain(re.sub(r"\[[^\]]*\]", "", text)) for answer in wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["hiddenbench", "fanoutqa"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=10, help="how many cases, from the start of the file")
    parser.add_argument("--skip", type=int, default=0, help="how many cases to pass over first")
    parser.add_argument("--work", type=Path, default=Path("build/quality"))
    args = parser.parse_args()

    text = args.data.read_text("utf-8")
    cases = (
        json.loads(text) if args.set == "hiddenbench" else [json.loads(line) for line in text.splitlines()]
    )
    cases = cases[args.skip : args.skip + args.count]
    model = Services(Templates("convener.nodes.tasks")).chat.name
    work = args.work / re.sub(r"\W+", "-", f"{args.set} {model}")
    work.mkdir(parents=True, exist_ok=True)
    saver = SqliteSaver(sqlite3.connect(work / "checkpoints.sqlite", check_same_thread=False))
    totals = {}
    for case in cases:
        file, started = work / f"{case['id']}.json", time.monotonic()
        if not file.exists():
            score = (hiddenbench if args.set == "hiddenbench" else fanoutqa)(case, saver, cases)
            file.write_text(json.dumps(score))
        score = json.loads(file.read_text())
        print(case["id"], score, f"{time.monotonic() - started:.0f} s", flush=True)
        for name, (part, whole) in score.items():
            before = totals.get(name, (0, 0))
            totals[name] = before[0] + part, before[1] + whole

    print(f"\n{model}, {len(cases)} cases")
    for name, (part, whole) in totals.items():
        print(f"{name:32} {part} of {whole} ({part / whole:.0%})")
    if args.set == "hiddenbench":
        names = ("right votes before", "right votes after", "right when told everything")
        before, after, informed = (totals[name][0] / totals[name][1] for name in names)
        print(
            f"{'gap closed':32}",
            f"{(after - before) / (informed - before):.0%}" if informed > before else "no gap",
        )


if __name__ == "__main__":
    main()
