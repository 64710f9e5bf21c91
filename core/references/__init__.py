"""Finding x*, and the fit that it makes. `finding.find` is the way in."""
