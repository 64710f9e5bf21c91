"""Describes the lab report once, for every format that it is written in."""
