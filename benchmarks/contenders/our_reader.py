"""One task over a long document, with the embedded embedder."""

import os

from convener.graphs import build_tasks
from langchain_openai import ChatOpenAI
from scene import manual, measure


def run(url, characters, database, question):
    loop = build_tasks(model=ChatOpenAI(model="test-model", base_url=url, api_key="none"))
    documents = [{"name": "offer0.md", "text": manual(max(characters, 100), characters)}]
    result = loop.invoke(
        {"objective": question, "first_task": question, "max_tasks": 1, "documents": documents}
    )
    assert result["tasks"][0]["status"] == "done" and (result["tasks"][0]["sources"] or characters == 1)


os.environ["CONVENER_EMBEDDINGS"] = "local"
measure(run)
