"""Redraw the README's diagrams from the compiled graphs: python docs/images/make.py"""

import re
from pathlib import Path

from convener.graphs import build_extract, build_panel, build_tasks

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


if __name__ == "__main__":
    diagrams()
