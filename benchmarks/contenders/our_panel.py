from convener.graphs import build_panel
from langchain.chat_models import init_chat_model
from langgraph.checkpoint.sqlite import SqliteSaver
from scene import GUESTS, HOST, TOPIC, manual, measure


def run(url, turns, database, director_calls=3, model="openai:test-model", background=0, documents=0):
    """`background` and `documents` are in characters. The warm-up gets other text, and fills no cache."""
    given = {
        "topic": TOPIC,
        "refine_topic": False,
        "director": {"name": "Host", "description": HOST},
        "guests": [{"name": name, "description": about} for name, about in GUESTS.items()],
        "background": [manual(background, turns)] if background else [],
        "documents": [{"name": "offer0.md", "text": manual(documents, turns)}] if documents else [],
        "word_limit": 50,
        "min_turns": turns,
        "max_turns": turns,
        "director_calls": director_calls,
    }
    url = url if model.startswith("openai:") else url.removesuffix("/v1")
    with SqliteSaver.from_conn_string(str(database)) as saver:
        panel = build_panel(model=init_chat_model(model, base_url=url, api_key="none"), checkpointer=saver)
        result = panel.invoke(given, {"configurable": {"thread_id": "1"}}, durability="sync")
    faults = [warning for warning in result["warnings"] if "does not take" not in warning]
    assert (result["stop_reason"], faults) == ("max_turns", []), faults


measure(run)
