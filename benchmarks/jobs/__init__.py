"""The jobs of versus.py. Every person and firm in them is invented."""

from random import Random

from . import tuning

TUNING = {
    "contracts": tuning.contracts,
    "contracts-tasks": tuning.contracts_as_tasks,
    "stakes": tuning.stakes,
    "memo": tuning.memo,
}
HELD_OUT = {}


def make(name):
    return (HELD_OUT | TUNING)[name](Random(1))
