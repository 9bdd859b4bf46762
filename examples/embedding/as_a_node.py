"""The panel as one node of a larger graph. They share `messages` and `brief`."""

from convener.graphs import build_panel
from langgraph.graph import START, MessagesState, StateGraph


class State(MessagesState):
    brief: str
    memo: str


def file_memo(state):
    return {"memo": f"MEMO\n\n{state['brief']}"}


builder = StateGraph(State)
builder.add_sequence([("panel", build_panel(defaults={"max_turns": 3})), ("file_memo", file_memo)])
builder.add_edge(START, "panel")

print(builder.compile().invoke({"messages": [("user", "Should we open on Sundays?")]})["memo"])
