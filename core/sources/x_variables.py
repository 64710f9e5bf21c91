"""Reads a value for each unknown from a variable of the open files."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.matrices import dense
from descent_lab.core.files.workspace import Variable
from descent_lab.core.problems.problem import Problem, required


class XVariable(NamedTuple):
    """An x variable has a variable's values in the order of the unknowns."""

    values: Array
    """They may leave out an added intercept."""
    shape: tuple[int, int] | None = None
    """The variable's rows and columns, where it is not a vector."""
    is_by_rows: bool = False


def variables_like_x(problem: Problem) -> list[Variable]:
    """Return the variables, other than A and b, that have a value for each unknown."""
    if problem.origin is None:
        return []
    workspace, choice = problem.origin
    used, sizes = (*choice.matrix, choice.target), _sizes(problem)
    return [
        variable
        for variable in workspace.variables.values()
        if variable.usable and variable.name not in used and _count(variable) in sizes
    ]


def read_x_variable(problem: Problem, name: str) -> XVariable:
    """Return the point that a variable holds, or raise `InputError`."""
    variable = required(problem.origin).workspace.find(name)
    if not variable.usable:
        raise InputError(tr("{name} does not hold numbers.", name=name))
    if (count := _count(variable)) not in _sizes(problem):
        sentences = (
            trn("{name} has {count:,} value.", "{name} has {count:,} values.", count, name=name),
            unknowns_counted(problem),
        )
        raise InputError(" ".join(sentences))
    values = dense(variable.values)
    if np.iscomplexobj(values):
        raise InputError(tr("{name} is complex, and x is real.", name=name))
    if not np.isfinite(values := values.astype(float)).all():
        raise InputError(tr("{name} has a value that is missing or infinite.", name=name))
    if variable.is_vector:
        return XVariable(values.ravel())
    shape = (len(values), values.shape[1])
    by_columns, by_rows = (
        XVariable(values.ravel("F"), shape),
        XVariable(values.ravel(), shape, True),
    )
    # MATLAB lists an image by columns and NumPy by rows. The right order explains b better.
    data = required(problem.observations)
    if data.a.shape[1] != count:
        return by_columns
    return min(by_columns, by_rows, key=lambda point: norm(data.a @ point.values - data.b))


def unknowns_counted(problem: Problem) -> str:
    return trn(
        "The problem has {count:,} unknown.", "The problem has {count:,} unknowns.", problem.size
    )


def _count(variable: Variable) -> int:
    return math.prod(variable.shape)


def _sizes(problem: Problem) -> tuple[int, ...]:
    adds_intercept = problem.observations and problem.observations.adds_intercept
    return (problem.size, problem.size - 1) if adds_intercept else (problem.size,)
