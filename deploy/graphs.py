"""The graphs that langgraph.json serves. Servers load this file by its path, so its imports are absolute."""

import os
from pathlib import Path

import yaml
from convener.graphs import Caps, build_extract, build_panel, build_tasks

# CONVENER_CAP_MAX_COST=0.5 caps max_cost, and so on. A caller's input cannot raise these.
PREFIX = "CONVENER_CAP_"
caps = Caps.parse(
    {name.removeprefix(PREFIX): value for name, value in os.environ.items() if name.startswith(PREFIX)}
)
show = yaml.safe_load((Path(__file__).parents[1] / "examples/talk_show.yaml").read_text("utf-8"))

panel = build_panel(caps=caps)
tasks = build_tasks(caps=caps)
extract = build_extract(caps=caps)
talk_show = build_panel(guests=show.pop("guests"), defaults=show, caps=caps)
