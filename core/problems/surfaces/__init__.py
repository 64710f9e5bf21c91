"""This package builds problems from formulas."""
