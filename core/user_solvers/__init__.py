"""This package holds what users bring: generator functions, files of them, recorded iterates."""
