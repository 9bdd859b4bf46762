from convener.graphs import build_panel
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from scene import GUESTS, HOST, TOPIC, measure


def run(url, turns, database, director_calls=3):
    given = {
        "topic": TOPIC,
        "refine_topic": False,
        "director": {"name": "Host", "description": HOST},
        "guests": [{"name": name, "description": about} for name, about in GUESTS.items()],
        "min_turns": turns,
        "max_turns": turns,
        "director_calls": director_calls,
    }
    with SqliteSaver.from_conn_string(str(database)) as saver:
        panel = build_panel(
            model=ChatOpenAI(model="test-model", base_url=url, api_key="none"), checkpointer=saver
        )
        result = panel.invoke(given, {"configurable": {"thread_id": "1"}}, durability="sync")
    assert (result["stop_reason"], result["warnings"]) == ("max_turns", []), result["warnings"]


measure(run)
