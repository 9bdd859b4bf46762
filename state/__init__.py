"""Private. Typed input, state and results: plain data, no I/O."""
