"""Your own agent in a guest's seat: anything that takes and returns {"messages": [...]}."""

from convener.graphs import build_panel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

SALES = {"Saturday": 4200, "Monday": 1100}


def look_up(state):
    figures = " and ".join(f"{total} euros on a {day}" for day, total in SALES.items())
    return {"messages": [AIMessage(f"We take {figures}.")]}


bookkeeper = StateGraph(MessagesState).add_node(look_up).add_edge(START, "look_up").compile()
panel = build_panel(guests=["Bookkeeper", "Shop assistant"], agents={"Bookkeeper": bookkeeper})

for turn in panel.invoke({"topic": "Should we open on Sundays?", "max_turns": 2})["transcript"]:
    print(f"{turn['speaker']}: {turn['text']}")
