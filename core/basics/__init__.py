"""These modules serve every layer: arrays, errors, progress, settings and words."""
