"""The state that the window shows, and the worker that computes it."""
