"""Runs an experiment's solvers and records what they do."""
