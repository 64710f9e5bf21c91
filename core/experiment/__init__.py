"""This package describes an experiment, saves it, and lists the shipped ones."""
