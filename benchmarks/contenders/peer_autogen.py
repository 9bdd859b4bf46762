"""SelectorGroupChat. `candidate_func` spares it the selection call wherever the host is next."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import SelectorGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from scene import GUESTS, HOST, TOPIC, measure


async def discuss(url, turns):
    abilities = {"vision": False, "function_calling": True, "json_output": True, "structured_output": True}
    client = OpenAIChatCompletionClient(
        model="test-model", base_url=url, api_key="none", model_info={**abilities, "family": "unknown"}
    )
    agents = [
        AssistantAgent(
            name, client, description=about, system_message=f"You are {name}. {about} At most 50 words."
        )
        for name, about in {"Host": HOST, **GUESTS}.items()
    ]
    team = SelectorGroupChat(
        agents,
        client,
        max_turns=2 * turns + 1,
        candidate_func=lambda thread: list(GUESTS) if thread[-1].source == "Host" else ["Host"],
    )
    result = await team.run(task=TOPIC)
    await client.close()
    assert sum(message.source in GUESTS for message in result.messages) == turns


measure(lambda url, turns, database: asyncio.run(discuss(url, turns)))
