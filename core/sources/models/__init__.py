"""A typed model, and how its names meet the data's columns."""
