"""The shipped examples and their data."""
