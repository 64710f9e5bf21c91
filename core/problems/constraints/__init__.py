"""This package reads bounds and linear constraints, and gives the set that meets them."""
