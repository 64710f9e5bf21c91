"""This package builds linear least-squares problems from data."""
