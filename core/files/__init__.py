"""From the files that people have to a matrix A and a vector b."""
