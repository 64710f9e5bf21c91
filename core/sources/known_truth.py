"""Lets the user name a true x among the variables, to measure the runs against."""

import math
import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import dense, norm
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.settings import Text, setting
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import as_chosen
from descent_lab.core.files.selection import Selection
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.problems.problem import Problem, Truth, required
from descent_lab.core.sources.modifier import DataModifier, Suggestion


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


_TRUE_NAME = re.compile(r"true|truth|exact|^x_?(?:ex|gt|orig\w*)$|真", re.IGNORECASE)
_TRUE_TARGET = re.compile(r"[bdy]_?(?:true|exact)", re.IGNORECASE)


@dataclass(frozen=True)
class KnownTruth(DataModifier):
    """A known truth changes nothing that is solved. It adds the measure `truth_error`."""

    title = tr_lazy("True x")
    help = tr_lazy("Measure each run against the x that the data came from.")
    truth: str = setting(
        Text(tr_lazy("variable"), tr_lazy("A variable of the open files that holds the true x.")),
        "",
    )

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.observations and not variables_like_x(problem):
            return tr("No spare variable of the open files has a value for each unknown.")
        return super().obstacle(problem)

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(named_as_truth(problem) or variables_like_x(problem)[0].name)

    @classmethod
    @override
    def suggestion(cls, problem: Problem) -> Suggestion | None:
        if problem.truth or not (name := named_as_truth(problem)):
            return None
        reason = tr("{name} looks like the true x.", name=name)
        return Suggestion(reason, tr("Compare with {name}", name=name), cls(name))

    @override
    def choices(self, key: str, problem: Problem) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(v.name for v in variables_like_x(problem)), self.truth]))

    @override
    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        # Beside a square A, the truth would otherwise be a rival for b.
        with suppress(InputError):
            if not choice.target:
                others = (*aside, workspace.find(self.truth).name)
                return Selection(as_chosen(workspace, choice), choice, others).choice
        return choice

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        if not self.truth:
            return problem
        if problem.design and problem.design.centres is not None:
            raise InputError(tr("This fit is in centred form, so a true x can't be set beside it."))
        judged = copy(problem)
        judged.truth = read_x_variable(problem, self.truth)
        return judged


def named_as_truth(problem: Problem) -> str | None:
    """Find a variable that fits x and is called something like `x_true`."""
    named = (
        variable.name
        for variable in variables_like_x(problem)
        if _TRUE_NAME.search(variable.label) and not _TRUE_TARGET.fullmatch(variable.label)
    )
    return next(named, None)
