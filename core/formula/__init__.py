"""Reads, differentiates and evaluates typed formulas, never running them as Python."""
