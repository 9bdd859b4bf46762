"""A different model for each guest. The director keeps the one from the settings."""

from convener.graphs import build_panel
from langchain_openai import ChatOpenAI

panel = build_panel(
    agents={"Optimist": ChatOpenAI(model="gpt-5.4-mini"), "Sceptic": ChatOpenAI(model="gpt-6-sol")}
)
result = panel.invoke({"topic": "Should we open on Sundays?", "max_turns": 4, "max_cost": 0.50})

print(result["brief"])
print(f"It cost ${result['usage']['cost']:.4f}")
