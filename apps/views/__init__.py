"""A run as Markdown and as HTML."""
