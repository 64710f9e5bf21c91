"""Figures, animations and the lab report."""
