"""Describes an experiment, saves it, and lists the shipped ones."""
