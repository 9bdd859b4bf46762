"""The `convener` command."""
