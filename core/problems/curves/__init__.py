"""This package fits a typed model, such as a·exp(−kt) + c, to the user's data."""
