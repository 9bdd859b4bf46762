"""langgraph-supervisor, keeping only each guest's last message and no messages for handing back."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph_supervisor import create_supervisor
from scene import GUESTS, HOST, TOPIC, measure


def run(url, turns, database):
    model = ChatOpenAI(model="test-model", base_url=url, api_key="none")
    guests = [
        create_agent(model, name=name, system_prompt=f"You are {name}. {about} At most 50 words.")
        for name, about in GUESTS.items()
    ]
    prompt = f"You are Host. {HOST} At most 50 words. Hand over {turns} times. The guests: {GUESTS}"
    builder = create_supervisor(
        guests, model=model, prompt=prompt, output_mode="last_message", add_handoff_back_messages=False
    )
    with SqliteSaver.from_conn_string(str(database)) as saver:
        config = {"configurable": {"thread_id": "1"}, "recursion_limit": 10_000}
        result = builder.compile(saver).invoke({"messages": [("user", TOPIC)]}, config, durability="sync")
    assert sum(message.name in GUESTS for message in result["messages"]) == turns


measure(run)
