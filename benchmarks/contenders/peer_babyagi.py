"""langchain-experimental's BabyAGI."""

import contextlib
import io

from langchain_core.vectorstores import InMemoryVectorStore
from langchain_experimental.autonomous_agents import BabyAGI
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from scene import OBJECTIVE, measure


def run(url, tasks, database):
    model = ChatOpenAI(model="test-model", base_url=url, api_key="none")
    store = InMemoryVectorStore(
        OpenAIEmbeddings(base_url=url, api_key="none", check_embedding_ctx_length=False)
    )
    with contextlib.redirect_stdout(io.StringIO()):
        BabyAGI.from_llm(model, store, max_iterations=tasks).invoke({"objective": OBJECTIVE})


measure(run)
