"""This module writes each solver's update rule in LaTeX."""

from typing import Any

from descent_lab.core.problems.problem import Problem
from descent_lab.core.solvers.base import Solver


def update_rule(solver: Solver[Any], problem: Problem) -> list[str]:
    """Return the equations of one step on this problem. The user's own solver has none."""
    return solver.general_equations(problem.objective)
