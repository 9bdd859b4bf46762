"""Private. The life of a stored run. It knows no terminal and no HTTP, and hands out events."""
