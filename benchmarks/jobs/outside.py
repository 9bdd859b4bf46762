"""Jobs on data that is kept outside the project."""

import json
import random
import re

import yaml

from .job import Job
from .key import Key


def table_questions(data):
    questions = [json.loads(line) for line in (data / "table-questions.jsonl").read_text().splitlines()]
    jobs = {}
    for each in sorted(random.Random(0).sample(questions, 20), key=lambda each: each["id"]):
        key = Key()
        for answer in each["answers"].values():
            if values := re.findall(r"(?:^|: )(-?[\d.]+)(?=$|[,}])", answer):
                key.values += values
            else:
                key.says.append(re.escape(answer.strip('"')))
        files = {each["file_name"]: (data / "tables" / each["file_name"]).read_text("utf-8")}
        jobs[f"table-{each['id']}"] = Job("tasks", f"{each['question']} {each['constraints']}", files, key)
    return jobs


def vendors(data):
    data = data / "vendors" if (data / "vendors").is_dir() else data
    panel = yaml.safe_load((data / "panel.yaml").read_text())
    files = {file.name: file.read_text("utf-8") for file in sorted((data / "offers").iterdir())}
    key = Key(["319600", "369800"], [r"14\.5|Virginia"], "Argus", others=["Beacon", "Corvid"])
    question = " ".join([panel["topic"], *panel["background"]])
    return {"vendors": Job("panel", question, files, key, panel["options"], panel["guests"])}
