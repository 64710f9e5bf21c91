"""The exact least-squares solution, and the direct methods to compare with it."""
