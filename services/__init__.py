"""Private. The outside world: models, memory, documents, tools and the budget."""
