"""Exports figures, animations and the lab report."""
