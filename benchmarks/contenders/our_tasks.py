from convener.graphs import build_tasks
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.checkpoint.sqlite import SqliteSaver
from scene import OBJECTIVE, manual, measure


def run(url, tasks, database):
    model = ChatOpenAI(model="test-model", base_url=url, api_key="none")
    embeddings = OpenAIEmbeddings(base_url=url, api_key="none", check_embedding_ctx_length=False)
    with SqliteSaver.from_conn_string(str(database)) as saver:
        loop = build_tasks(model=model, embeddings=embeddings, checkpointer=saver)
        given = {
            "objective": OBJECTIVE,
            "first_task": "Develop a task list",
            "max_tasks": tasks,
            "parallel": 8,
            "documents": [{"name": "offer0.md", "text": manual(5_000)}],  # so that there are claims to check
        }
        result = loop.invoke(given, {"configurable": {"thread_id": "1"}}, durability="sync")
    assert sum(task["status"] == "done" for task in result["tasks"]) == tasks and result["claims"]


measure(run)
