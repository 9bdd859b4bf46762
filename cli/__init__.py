"""Private. The `convener` command, its store of runs and its views."""
