"""The search for a curve's best fit, with no starting values."""
