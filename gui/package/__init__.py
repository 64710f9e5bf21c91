"""Descent Lab shows least squares and gradient descent at work, beside the exact solution.

This folder installs as the `descent_lab` package, with `core` and `gui` inside it.
"""
