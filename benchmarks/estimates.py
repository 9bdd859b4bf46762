"""The estimate beside what runs use, and how much of a cap they use: python benchmarks/estimates.py"""

import os
import tempfile
from unittest.mock import patch

import stage  # noqa: F401
from convener.state.usage import tokens

from workloads import LONGEST, TASKS, WORKLOADS


def cells(workload, kind, given):
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CONVENER_HOME=home):
        estimate, result, _ = workload.run(kind, given)
        _, capped, _ = workload.run(kind, given | {"token_budget": 30_000})
    expected, used = tokens(estimate["expected"]), tokens(result["usage"])
    starved = " STARVED" * any("budget" in text for text in (result["stop_reason"], *result["warnings"]))
    return f"{expected:,} | {used / expected:.2f}×{starved} | {tokens(capped['usage']) / 30_000:.0%}"


if __name__ == "__main__":
    print("| workload | panel: expected | used | of a cap | tasks: expected | used | of a cap |")
    print("| --- " * 7 + "|")
    for name, workload in WORKLOADS.items():
        print(
            f"| {name} | {cells(workload, 'panel', LONGEST)} | {cells(workload, 'tasks', TASKS)} |",
            flush=True,
        )
