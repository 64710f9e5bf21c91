"""This package adds a penalty and a feasible set to any smooth problem."""
