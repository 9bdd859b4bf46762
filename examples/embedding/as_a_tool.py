"""The task loop as a tool of an agent. It needs the `langchain` package and a model that calls tools."""

import os

from convener.graphs import build_tasks
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

model = ChatOpenAI(model=os.environ["CONVENER_MODEL"])
loop = build_tasks(model=model)


def investigate(objective: str) -> str:
    """Work on a question that takes several steps, and return a report."""
    return loop.invoke({"objective": objective, "max_tasks": 8})["report"]


agent = create_agent(model, [investigate])
print(agent.invoke({"messages": [("user", "Look into opening on Sundays.")]})["messages"][-1].text)
