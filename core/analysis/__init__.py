"""Finds out what a result means, beyond what its runs recorded."""
