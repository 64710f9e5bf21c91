"""This module is kept until the plots import `sample_steps` from its own module."""

from descent_lab.core.running.trace import sample_steps as sample_steps
