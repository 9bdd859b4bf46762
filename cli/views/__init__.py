"""A run as people see it: in the terminal, as Markdown and as HTML."""
