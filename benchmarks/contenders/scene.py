"""What every contender is asked to do, and how it reports. Usage: CONTENDER.py URL SIZE [KEY=VALUE]..."""

import json
import sys
import tempfile
import time
from pathlib import Path

TOPIC = "Will artificial intelligence bring a utopia or a dystopia?"
OBJECTIVE = "Survey how the regions grow their food"
HOST = "A fair and curious host, who keeps the talk moving and turns hard ideas into plain questions for the guests."
GUESTS = {
    "Founder": "Runs a start-up, and believes that cheap machine labour will bring medicine and schooling to everyone.",
    "Maker": "Runs a factory, and has seen automation raise output while it thinned the ranks on the shop floor.",
    "Ethicist": "Teaches philosophy, and warns that surveillance and concentrated power threaten human freedom.",
    "Economist": "Studies labour markets, and holds that taxes and training matter more than the technology does.",
}


def measure(run):
    """`run(url, size, database, **options)` is warmed up once, and then timed."""
    url, size, *options = sys.argv[1:]
    options = {key: int(value) for key, value in (option.split("=") for option in options)}
    with tempfile.TemporaryDirectory() as folder:
        run(url, 1, Path(folder, "warm.sqlite"), **options)
        began, cpu = time.monotonic(), time.process_time()
        run(url, int(size), Path(folder, "run.sqlite"), **options)
        figures = {"began": began, "seconds": time.monotonic() - began, "cpu": time.process_time() - cpu}
        print(
            json.dumps(figures | {"bytes": sum(file.stat().st_size for file in Path(folder).glob("run.*"))})
        )
