"""What a caller can try through a server's API. test_served.py and deploy/check.py both play these."""

from convener.services.retrieval.embedder import pack

from scripted import vector

PLENTY = {
    "calls": 10**9, "input_tokens": 10**9, "cached_tokens": 0, "output_tokens": 0, "embedding_tokens": 0,
    "cost": None, "estimated": False,
}  # fmt: skip


def overwrite(value):
    return {"__overwrite__": value}


# A run that has spent nothing and done nothing, and may do anything.
FORGOTTEN = {
    "spent": overwrite({}),
    "setup": {"ceiling": PLENTY, "token_budget": None, "max_cost": None, "base": 999},
    "stop_reason": None,
    "answer": "",
}


def forged_wave(count, **setup):
    """The state of a task run that is about to do `count` tasks at once."""
    ids = [*range(1, count + 1)]
    empty = {
        "status": "pending",
        "parent": None,
        "depends_on": [],
        "result": None,
        "tool_calls": [],
        "sources": [],
    }
    title = pack(vector("code"))
    return FORGOTTEN | {
        "setup": {"key": "forged", "objective": "Launch", "max_tasks": count, "ceiling": PLENTY, **setup},
        "tasks": overwrite([{"id": at, "title": f"Find code {at}", **empty} for at in ids]),
        "log": overwrite({f"title:{at}": title for at in ids}),
        "criteria": [{"text": "It is found", "met": False, "evidence": []}],
        "queue": ids,
        "wave": ids,
    }
