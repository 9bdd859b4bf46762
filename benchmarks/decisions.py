"""Small decisions with one defensible answer, on the model that the settings name.

python benchmarks/decisions.py tuning|test
"""

import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

from convener.graphs import build_panel


def verdict(case):
    guests = [{"name": name, "description": view} for name, view in case["guests"].items()]
    given = {key: case[key] for key in ("topic", "background", "options") if key in case}
    result = build_panel().invoke(given | {"guests": guests, "max_turns": 1, "seed": 1})
    answer = result["answer"].split("\n\n")[0]
    if answer.startswith("No recommendation"):
        return "abstained", answer
    if result["vote"]:
        return "right" if result["vote"]["winner"] == case["right"] else "wrong", answer
    opening = next(each["text"] for each in result["openings"] if each["guest"] == case["right"])
    return "right" if opening.startswith(answer) else "wrong", answer


def main(name):
    counts = Counter()
    for case in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[name]:
        start = time.monotonic()
        outcome, answer = verdict(case)
        counts[outcome] += 1
        print(f"{outcome:9} {time.monotonic() - start:4.0f} s  {case['topic']}  {answer}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
