"""Typed formulas in two unknowns: read, differentiated and evaluated, but never run as Python."""
