"""Private. The steps of the graphs. They return updates and emit events, and do no I/O of their own."""
