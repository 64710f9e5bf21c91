"""What users bring: generator functions, files of them, recorded iterates."""
