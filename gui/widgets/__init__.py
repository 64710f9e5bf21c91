"""The small widgets that the window is assembled from."""
