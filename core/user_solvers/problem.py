"""The `problem` that a user's generator is given."""

from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.problem import Problem


class OwnProblem:
    """All that a user's solver sees, and x* can't be read from any of it.

    A part that the problem lacks raises `AttributeError`, so `hasattr` tests for it. Every array
    is the solver's own copy, so one that changes an array harms no other run.
    """

    def __init__(self, problem: Problem) -> None:
        self._objective: Objective = problem.objective
        """That of the step being taken, which with mini-batches is another each time."""
        self._shape = (problem.size,)
        self._system = (system.a, system.b) if (system := problem.linear) else None
        self._f_calls = self._gradient_calls = self._hessian_calls = 0

    def f(self, x: Any) -> float:
        """Return the objective at x."""
        self._f_calls += 1
        return float(self._objective.value(self._point(x)))

    def grad(self, x: Any) -> Array:
        """Return the gradient at x, without any lasso term."""
        self._gradient_calls += 1
        return self._objective.gradient(self._point(x)).copy()

    def prox(self, x: Any, rate: float) -> Array:
        """Return x shrunk by any lasso for a step of this rate, and inside any constraints."""
        return self._objective.proximal_step(self._point(x), rate).copy()

    @property
    def hessian(self) -> Any:
        """Return the function that takes x and gives the matrix of second derivatives."""
        if (hessian := self._objective.hessian) is None:
            reason = self._objective.why_missing(Part.HESSIAN)
            raise AttributeError(reason or tr("The Hessian is too large to form."))

        def at(x: Any) -> Array:
            self._hessian_calls += 1
            return hessian(self._point(x)).copy()

        return at

    @cached_property
    def A(self) -> Matrix:
        """Return the matrix of a linear problem, which is sparse if the data is."""
        return self._linear_parts()[0].copy()

    @cached_property
    def b(self) -> Array:
        """Return the right-hand side of a linear problem."""
        return self._linear_parts()[1].copy()

    def _linear_parts(self) -> tuple[Matrix, Array]:
        if self._system is None:
            raise AttributeError(tr("This problem has no A and b. Use problem.f and problem.grad."))
        return self._system

    def _point(self, x: Any) -> Array:
        point = np.asarray(x, float)
        if point.shape != self._shape:
            raise ValueError(
                tr("x has shape {shape}, not {wanted}.", shape=point.shape, wanted=self._shape)
            )
        return point
