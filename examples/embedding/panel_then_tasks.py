"""What a panel leaves open becomes the objective of a task run."""

from convener.graphs import build_panel, build_tasks

discussion = build_panel().invoke({"topic": "Should we open on Sundays?", "max_turns": 3})

if questions := discussion["open_questions"]:
    work = {
        "objective": f"Answer what the panel left open: {' '.join(questions)}",
        "done_when": [f"The answer settles: {question}" for question in questions],
        "documents": [{"name": "brief.md", "text": discussion["brief"]}],
    }
    print(build_tasks().invoke(work)["report"])
