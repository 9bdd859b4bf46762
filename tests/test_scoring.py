"""The FanOutQA scorer of benchmarks/quality.py counts a value only beside its own name."""

import runpy
from pathlib import Path

import pytest

scored = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "quality.py"))["scored"]
CAPITALS = {"answer": {"Peru": "Lima", "Chile": "Santiago", "Mexico": "Mexico City"}}


@pytest.mark.parametrize(
    ("answer", "beside"),
    [
        ("- Peru: Lima\n- Chile: Santiago\n- Mexico: Mexico City", 3),
        ("Peru has Lima. Santiago is in Chile. Mexico City is in Mexico.", 3),
        ("## Peru\nLima\n## Chile\nSantiago\n## Mexico\nMexico City", 3),
        ("Peru: Santiago\nChile: Lima\nMexico: Mexico City", 1),
        ("Peru: Mexico City\nChile: Lima\nMexico: Santiago", 0),
        ("Lima, Santiago and Mexico City", 0),
    ],
)
def test_a_value_counts_only_beside_its_own_name(answer, beside):
    assert scored(CAPITALS, answer, "loop") == {
        "loop: beside its name": (beside, 3),
        "loop: anywhere": (3, 3),
    }
