"""Axes, and the marks that views draw on them."""
