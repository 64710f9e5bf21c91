"""This package turns results into tables, explanations and exported numbers."""
