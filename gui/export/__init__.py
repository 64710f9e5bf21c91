"""This package exports figures, animations and the lab report."""
