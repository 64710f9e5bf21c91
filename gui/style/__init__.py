"""Sets the colours, the type and the look of mathematics."""
