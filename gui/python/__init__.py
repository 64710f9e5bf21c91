"""The Python interface, which `descent_lab` offers at its top level."""
