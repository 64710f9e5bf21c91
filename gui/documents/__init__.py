"""This package opens, saves and keeps the user's experiments."""
