"""Reads a value for each unknown from a variable of the open files."""

import math

import numpy as np

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.matrices import dense
from descent_lab.core.files.workspace import Variable
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.problems.truth import Truth


def variables_like_x(problem: Problem) -> list[Variable]:
    """Return the variables, other than A and b, that have a value for each unknown."""
    if problem.origin is None:
        return []
    workspace, choice = problem.origin
    used, sizes = (*choice.matrix, choice.target), _sizes(problem)
    return [
        variable
        for variable in workspace.variables.values()
        if variable.usable and variable.name not in used and math.prod(variable.shape) in sizes
    ]


def read_x_variable(problem: Problem, name: str) -> Truth:
    """Return the point that a variable holds, or raise `InputError`."""
    variable = required(problem.origin).workspace.find(name)
    if not variable.usable:
        raise InputError(tr("{name} does not hold numbers.", name=name))
    if (count := math.prod(variable.shape)) not in _sizes(problem):
        has = trn("{name} has {count:,} value.", "{name} has {count:,} values.", count, name=name)
        raise InputError(f"{has} {unknowns_counted(problem)}")
    values = dense(variable.values)
    if np.iscomplexobj(values):
        raise InputError(tr("{name} is complex, and x is real.", name=name))
    if not np.isfinite(values := values.astype(float)).all():
        raise InputError(tr("{name} has a value that is missing or infinite.", name=name))
    if variable.is_vector:
        return Truth(name, values.ravel())
    by_columns = Truth(name, values.ravel("F"), (len(values), values.shape[1]))
    by_rows = by_columns._replace(values=values.ravel(), is_by_rows=True)
    # MATLAB lists an image by columns and NumPy by rows. The right order explains b better.
    data = required(problem.observations)
    if data.a.shape[1] != count:
        return by_columns
    return min(by_columns, by_rows, key=lambda point: norm(data.a @ point.values - data.b))


def unknowns_counted(problem: Problem) -> str:
    return trn(
        "The problem has {count:,} unknown.", "The problem has {count:,} unknowns.", problem.size
    )


def _sizes(problem: Problem) -> tuple[int, ...]:
    adds_intercept = problem.observations and problem.observations.adds_intercept
    return (problem.size, problem.size - 1) if adds_intercept else (problem.size,)
