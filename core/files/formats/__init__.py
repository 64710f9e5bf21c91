"""One reader for each file format. Each turns a file into variables."""
