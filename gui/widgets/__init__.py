"""This package holds the small widgets that the window is assembled from."""
