"""This package holds one reader for each file format. Each turns a file into variables."""
