"""How well duplicate tasks are found, with the embedder that the settings name.

    python benchmarks/duplicates.py DATA/fanoutqa.jsonl

FanOutQA's steps are real tasks that differ, so none should be dropped. The pairs in pairs.toml are model-labelled.
"""

import json
import sys
import tomllib
from pathlib import Path

from convener.nodes.common.step import Step
from convener.nodes.tasks.duplicates import Titles, bare
from convener.services.bundle import Services
from convener.services.llm.templates import Templates

step = Step(Services(Templates("convener.nodes.tasks")))


def dropped(titles, objective=""):
    """Those that a run would record as duplicates, had it proposed them in this order."""
    known, found = Titles(step.embed, objective), []
    for number, (title, vector) in enumerate(zip(titles, step.embed(*map(bare, titles)), strict=True), 1):
        if original := known.original(title, vector):
            found.append((titles[original - 1], title))
        else:
            known.add(number, title, vector)
    return found


def show(name, found, whole):
    print(f"{name:48} {len(found)} of {whole} ({len(found) / whole:.1%})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    cases = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    lost = [
        pair
        for case in cases
        for pair in dropped([each["question"] for each in case["steps"]], case["question"])
    ]
    show("FanOutQA's steps dropped", lost, sum(len(case["steps"]) for case in cases))
    pairs = tomllib.loads(Path(__file__).with_name("pairs.toml").read_text("utf-8"))
    for group, label in [("same", "paraphrases caught"), ("different", "look-alikes dropped")]:
        found = {
            language: [pair for pair in items if dropped(pair)] for language, items in pairs[group].items()
        }
        show(
            label, [pair for items in found.values() for pair in items], sum(map(len, pairs[group].values()))
        )
        for language, items in found.items():
            show(f"  {language}", items, len(pairs[group][language]))
