"""Write a small store in today's format, with what each run should read as: python tests/stores/make.py

Run it once for each new format. The stores of older formats are never written again.
"""

import contextlib
import io
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from convener.apps.cli.main import run
from convener.runs.store import FORMAT

sys.path.insert(0, str(Path(__file__).parents[1]))
from extracting import Reading
from scripted import judged, review
from scripted_server import Refuse, Server

PANEL = ["panel", "Rents", "--guest", "Ana", "--option", "Up", "--option", "Down", "--max-turns", "2"]
TASKS = ["tasks", "Launch", "--max-tasks", "3", "--memory", "notes", "--docs", "hall.md"]
CITED = "The venue is Hall K-47 [hall.md, line 1]."
RESEARCH = {"respond": review(research="Where?"), "create": judged(met=[1]), "report": CITED, "brief": CITED}
RUNS = [
    ([*PANEL, "--docs", "hall.md", "--research", "1"], RESEARCH),
    ([*PANEL, "--human", "Me"], {}),
    (TASKS, {"report": CITED}),
    (TASKS, {"execute": [None, Refuse(401)]}),
    (["extract", "--docs", "hall.md", "--docs", "shop.md", "--column", "Shop", "--limit", "1"], {}),
]

if __name__ == "__main__":
    target = Path(__file__).absolute().with_name(f"format-{FORMAT}")
    sys.stdin = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("hall.md").write_text("The venue is Hall K-47.")
        Path("shop.md").write_text("Shop: Alder Books")
        documents = []
        for command, replies in RUNS:
            with Server(Reading(**replies)) as server, contextlib.redirect_stdout(io.StringIO()) as out:
                os.environ |= server.env | {"CONVENER_HOME": "home"}
                run([*command, "--json"])
            documents.append(json.loads(out.getvalue()))
        Path("home/expected.json").write_text(json.dumps(documents))
        shutil.make_archive(str(target), "zip", "home")
