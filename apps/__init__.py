"""Private. What people and other programs touch: the command, and the views of a run."""
