"""This module holds what is added to a smooth problem, and adds it to the objective."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, squares
from descent_lab.core.basics.language import Words
from descent_lab.core.problems.feasible import FeasibleSet
from descent_lab.core.problems.gram import ridge_solver
from descent_lab.core.problems.objective import MiniBatches, Objective, Profile
from descent_lab.core.problems.proximal import Proximal

if TYPE_CHECKING:
    from descent_lab.core.problems.problem import Problem


class Terms(NamedTuple):
    """The terms of a composite problem are f + ½·ridge·‖x‖² + lasso·‖x‖₁, on a feasible set."""

    smooth: "Problem"
    """f, as its source built it."""
    ridge: float = 0.0
    lasso: float = 0.0
    feasible: FeasibleSet | None = None
    notices: tuple[Words, ...] = ()
    """Sentences on how the penalty was chosen."""

    @property
    def penalised(self) -> Array:
        """Return 1 for each unknown that the penalty acts on, and 0 for an intercept."""
        return self.smooth.objective.penalised * np.ones(self.smooth.size)

    @property
    def has_second_derivatives(self) -> bool:
        """Say whether f gives what the search for x* under added terms needs."""
        return bool(self.smooth.objective.hessian or self.smooth.objective.residual)

    def penalty(self, x: Array) -> Array:
        """Return both penalties together, at a point or at each row."""
        counted = self.penalised * x
        return np.asarray(
            self.lasso * np.abs(counted).sum(axis=-1) + 0.5 * squares(self.ridge**0.5 * counted)
        )

    def objective(self) -> Objective:
        """Return the objective of the whole."""
        objective = self.smooth.objective
        if self.ridge:
            objective = _with_ridge(objective, self.ridge * self.penalised)
        if not self.lasso and not self.feasible:
            return objective
        proximal, value = Proximal(self.lasso * self.penalised, self.feasible), objective.value
        return objective._replace(value=lambda x: value(x) + proximal.value(x), proximal=proximal)


def terms_of(problem: "Problem") -> Terms:
    """Return a problem's terms, which for a smooth one add nothing."""
    return problem.terms or Terms(problem)


def _with_ridge(smooth: Objective, weights: Array) -> Objective:
    """Add ½Σwⱼxⱼ². It is built afresh, so that a part that is not named here is missing."""
    roots = np.sqrt(weights)
    along, line, second = smooth.curvature_along, smooth.profile, smooth.hessian
    batches, linear = smooth.mini_batches, smooth.residual

    def curvature_along(direction: Array) -> float:
        assert along
        own, added = along(direction), float(squares(roots * direction))
        # An infinite curvature marks a direction in which f alone is flat.
        return added if added and own == np.inf else added + own

    def profile(x: Array, direction: Array) -> Profile:
        assert line
        own, unit = line(x, direction), roots * direction / norm(direction)

        def at(alpha: float) -> tuple[float, float, float]:
            (value, slope, curvature), point = own(alpha), roots * (x - alpha * direction)
            return value + squares(point) / 2, slope - point.dot(unit), curvature + squares(unit)

        return at

    def linearised(x: Array) -> tuple[Array, Array]:
        assert smooth.linearised
        residuals, jacobian = smooth.linearised(x)
        return np.concatenate([residuals, roots * x]), np.vstack([jacobian, np.diag(roots)])

    @cache
    def solver() -> Callable[[Array], Array]:
        assert linear
        return ridge_solver(linear.matrix, weights)

    return Objective(
        value=lambda x: smooth.value(x) + 0.5 * squares(roots * x),
        gradient=lambda x: smooth.gradient(x) + weights * x,
        work=smooth.work + len(weights),
        curvature_along=curvature_along if along else None,
        profile=profile if line else None,
        stride=smooth.stride,
        hessian=(lambda x: second(x) + np.diag(weights)) if second else None,
        hessian_solve=(lambda x, g: solver()(g)) if linear and smooth.hessian_solve else None,
        residual=linear and linear.with_diagonal(roots),
        linearised=linearised if smooth.linearised else None,
        mini_batches=batches
        and MiniBatches(batches.rows, lambda rows, x: batches.gradient(rows, x) + weights * x),
        penalised=smooth.penalised,
        reasons=smooth.reasons,
    )
