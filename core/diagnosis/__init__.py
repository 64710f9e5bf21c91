"""Finds why a descent stalled, from f and its gradient alone. It never reads x*."""
