"""The jobs of versus.py. Every person and firm in them is invented."""

from random import Random

from . import choices, folders, more_papers, papers, sheets, tuning, writings

TUNING = {
    "contracts": tuning.contracts,
    "contracts-tasks": tuning.contracts_as_tasks,
    "stakes": tuning.stakes,
    "memo": tuning.memo,
    "premises": papers.premises,
    "vans": papers.vans,
    "critique": papers.critique,
    "guide": papers.guide,
    "care": more_papers.care,
    "barley": more_papers.barley,
    "article": more_papers.article,
    "mooring": more_papers.mooring,
}
# These measure the product only for as long as nothing is tuned on them.
HELD_OUT = {
    "wedding": choices.wedding,
    "pottery": choices.pottery,
    "swimming": writings.swimming,
    "thesis": writings.thesis,
    "orders": sheets.orders,
    "hours": sheets.hours,
    "suppliers": folders.suppliers,
    "buildings": folders.buildings,
}


def make(name):
    return (HELD_OUT | TUNING)[name](Random(1))
