"""The things to minimise: least squares, surfaces and networks."""
