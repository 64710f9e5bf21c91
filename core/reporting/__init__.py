"""Turns results into tables, explanations and exported numbers."""
