"""Extraction against public labels, on the model that the settings name.

python benchmarks/extract_quality.py ndas DATA/ndas.jsonl [COUNT]         17 statements as columns
python benchmarks/extract_quality.py count DATA/ndas.jsonl [COUNT]        one question, through the task loop
python benchmarks/extract_quality.py receipts DATA/receipts.jsonl [COUNT] totals, beside one prompt
"""

import json
import re
import sys
import time
from pathlib import Path

from convener.graphs import build_extract, build_tasks
from convener.services.budget import Account
from convener.services.llm import Call, Chat, Model, Part, Prompt, complete
from convener.services.settings import Settings

LABELS = {True: "Entailment", False: "Contradiction", None: "NotMentioned"}
COUNTING = "How many of these agreements forbid soliciting the other side's staff, and which?"


def documents(records):
    return [{"name": f"{record['id']}.txt", "text": record["text"]} for record in records]


def sent(result, records):
    tokens, text = result["usage"]["input_tokens"], sum(len(record["text"].encode()) for record in records)
    print(f"{result['usage']['calls']} calls sent {tokens:,} tokens, {4 * tokens / text:.2f} times the text")


def overlaps(quotes, evidence):
    """Five words in a row."""

    def runs(texts):
        words = [re.findall(r"\w+", text.lower()) for text in texts]
        return {tuple(each[at : at + 5]) for each in words for at in range(max(1, len(each) - 4))}

    return bool(runs(quotes) & runs(evidence))


def ndas(records):
    columns = [
        {"name": name, "type": "boolean", "description": label["statement"]}
        for name, label in records[0]["labels"].items()
    ]
    result = build_extract().invoke({"columns": columns, "documents": documents(records)})
    rows = {row["document"]: row["cells"] for row in result["table"]["rows"]}
    pairs = [(rows[f"{r['id']}.txt"][name], label) for r in records for name, label in r["labels"].items()]
    right = sum(c["status"] != "failed" and LABELS[c["value"]] == label["label"] for c, label in pairs)
    print(f"{right} of {len(pairs)} cells agree with the labels: {right / len(pairs):.1%}")
    both = [(c, label) for c, label in pairs if c["evidence"] and label["evidence"]]
    met = sum(overlaps([quote["quote"] for quote in c["evidence"]], label["evidence"]) for c, label in both)
    print(f"The quote overlaps the labelled evidence in {met} of the {len(both)} cells that have both")
    sent(result, records)


def count(records):
    result = build_tasks().invoke({"objective": COUNTING, "documents": documents(records)})
    labelled = [r["id"] for r in records if r["labels"]["No solicitation"]["label"] == "Entailment"]
    print(result["report"], result["coverage"], f"The labels give {len(labelled)}: {labelled}", sep="\n\n")
    sent(result, records)


def receipts(records):
    """One prompt gets each receipt by itself, as a small model's window cannot hold them all."""
    graph, model = build_extract(), Model(Chat(Settings.read({})), Account())
    ours = theirs = 0
    for done, record in enumerate(records, 1):
        began, wanted = time.monotonic(), float(re.sub(r"[^\d.]", "", record["total"]))
        given = {"columns": ["Total (number): the amount due, with tax"], "documents": documents([record])}
        cell = graph.invoke(given)["table"]["rows"][0]["cells"]["Total"]
        asked = "What is the total amount due, with tax? Reply with the number alone."
        prompt = Prompt([Part("You fill in a table from a document.")], [Part(record["text"])]).then(asked)
        reply = complete(model, Call("ask", "worker", prompt, 50))
        said = re.findall(r"\d+(?:\.\d+)?", reply.replace(",", ""))
        ours, theirs = ours + (cell["value"] == wanted), theirs + (wanted in map(float, said[:1] + said[-1:]))
        seen = f"{wanted}: {cell['value']} ({cell['status']}), {reply!r}, {time.monotonic() - began:.0f} s"
        print(f"Of {done}: extract {ours}, one prompt {theirs}. {seen}", flush=True)


if __name__ == "__main__":
    job, path, *most = sys.argv[1:]
    lines = Path(path).read_text("utf-8").splitlines()[: int(most[0]) if most else None]
    {"ndas": ndas, "count": count, "receipts": receipts}[job]([*map(json.loads, lines)])
