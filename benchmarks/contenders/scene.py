"""What every contender is asked to do, and how it reports. Usage: CONTENDER.py URL SIZE [KEY=JSON]..."""

import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics

TOPIC = "Will artificial intelligence bring a utopia or a dystopia?"
OBJECTIVE = "Survey how the regions grow their food"
HOST = "A fair and curious host, who keeps the talk moving and turns hard ideas into plain questions for the guests."
GUESTS = {
    "Founder": "Runs a start-up, and believes that cheap machine labour will bring medicine and schooling to everyone.",
    "Maker": "Runs a factory, and has seen automation raise output while it thinned the ranks on the shop floor.",
    "Ethicist": "Teaches philosophy, and warns that surveillance and concentrated power threaten human freedom.",
    "Economist": "Studies labour markets, and holds that taxes and training matter more than the technology does.",
}


def manual(characters, seed=0):
    """English that every Python has: paragraphs of its own help texts, in a seeded order."""
    dice, paragraphs = random.Random(seed), " ".join(topics.values()).split("\n\n")
    return "\n\n".join(dice.choices(paragraphs, k=characters // 50 + 1))[:characters]


def measure(run):
    """`run(url, size, database, **options)` is warmed up once, and then timed."""
    url, size, *options = sys.argv[1:]
    options = {key: json.loads(value) for key, value in (option.split("=") for option in options)}
    with tempfile.TemporaryDirectory() as folder:
        run(url, 1, Path(folder, "warm.sqlite"), **options)
        began, cpu, peak = time.monotonic(), time.process_time(), peak_megabytes()
        run(url, int(size), Path(folder, "run.sqlite"), **options)
        figures = {
            "began": began,
            "seconds": time.monotonic() - began,
            "cpu": time.process_time() - cpu,
            "megabytes": peak_megabytes() - peak,
            "bytes": sum(file.stat().st_size for file in Path(folder).glob("run.*")),
        }
    print(json.dumps(figures))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
