"""Redraw the README's diagrams from the compiled graphs, and its screenshots from saved runs.

python docs/images/make.py [RUN...]
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from convener.apps.cli.main import run
from convener.graphs import build_extract, build_panel, build_tasks
from convener.runs import find
from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent


def diagrams():
    readme = HERE.parents[1] / "README.md"
    text = readme.read_text("utf-8")
    for graph in (build_panel(), build_tasks(), build_extract()):
        edges = "".join(
            f"    {e.source} {'-.->' if e.conditional else '-->'} {e.target}\n"
            for e in graph.get_graph().edges
        )
        block = f"<!-- {graph.name} -->\n```mermaid\nflowchart LR\n    __start__([start])\n    __end__([end])\n{edges}```"
        text = re.sub(rf"<!-- {graph.name} -->\n```mermaid\n.*?```", block, text, flags=re.DOTALL)
    readme.write_text(text, "utf-8")


def screenshots(runs):
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 860, "height": 1400}
        )
        for name in runs:
            kind = find(name).kind
            run(["export", name, "--output", f"{folder}/{kind}.html"])
            page.goto(f"file://{folder}/{kind}.html")
            page.screenshot(path=HERE / f"{kind}-page.png")


if __name__ == "__main__":
    diagrams()
    if sys.argv[1:]:
        screenshots(sys.argv[1:])
