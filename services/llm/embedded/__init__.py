"""Private. llama.cpp inside this process, and the model files that it needs."""
