"""The caller's own agent in a guest's seat."""

import asyncio
from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs

from ...state.errors import RunError
from ...state.usage import usage
from ..budget import Price
from .chat import QUIET
from .model import Model, OnText
from .replies import Reply, storable, without_thinking
from .request import Request


def invoke(runnable: Runnable[Any, Any], argument: Any, config: RunnableConfig | None = None) -> Any:
    """From a worker thread, also where the runnable is async only."""
    try:
        return runnable.invoke(argument, config)
    except (TypeError, NotImplementedError) as error:
        if "sync" not in str(error):
            raise
    return asyncio.run(runnable.ainvoke(argument, config))


@dataclass
class AgentModel(Model):
    """An agent makes its own calls. They are counted afterwards, but cannot be reserved.

    Its prompts are fitted as for the usual model.
    """

    runnable: Runnable[Any, Any]
    is_agent = True

    def _send(self, request: Request, on_text: OnText | None, attempts: int = 1) -> Reply:
        system, user = self.fit(request).prompt.texts()
        counter = UsageMetadataCallbackHandler()
        config = merge_configs(ensure_config(), QUIET, {"callbacks": [counter]})
        question = {"messages": [SystemMessage(system), HumanMessage(user)]}
        try:
            answer = self.account.cancel.run(lambda: invoke(self.runnable, question, config))
        finally:
            for name, counts in counter.usage_metadata.items():
                sent, received = counts["input_tokens"], counts["output_tokens"]
                cost = (price := Price.find(name, None)) and price.of(sent, received)
                self.account.meter.charge(self.account.step, name, usage(1, sent, 0, received, cost=cost))
        if not isinstance(answer, dict) or "messages" not in answer:
            raise RunError(
                f'An agent must return {{"messages": [...]}}, not {type(answer).__name__}. Wrap it.'
            )
        said = [
            message.text
            for message in convert_to_messages(answer["messages"][-1:])
            if isinstance(message, AIMessage)
        ]
        return Reply(without_thinking(storable("".join(said))))
