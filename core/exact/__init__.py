"""Finds the exact least-squares solution, and compares direct methods with it."""
