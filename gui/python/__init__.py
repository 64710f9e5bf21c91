"""This package is the Python interface, which `descent_lab` offers at its top level."""
