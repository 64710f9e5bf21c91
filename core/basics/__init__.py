"""What serves every layer: arrays, errors, progress, settings and words."""
