"""The part of an objective that has no gradient: ‖x‖₁, and constraints."""

from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.polyhedron import Polyhedron, shortest_subgradient, shrink
from descent_lab.core.exact.projection import project, shortest_subgradients
from descent_lab.core.problems.feasible import FeasibleSet


class Proximal(NamedTuple):
    """A proximal part is Σwⱼ|xⱼ| on a feasible set. Solvers meet it by a step, not a gradient.

    Its methods take a point, or many as rows. Proximal gradient descent is

        x = objective.proximal.step(x - rate * objective.gradient(x), rate)
    """

    weights: Array
    """The lasso's λ for each unknown, and 0 for an intercept or where there is no lasso."""
    feasible: FeasibleSet | None = None

    def value(self, x: Array) -> Any:
        """Return Σwⱼ|xⱼ|."""
        return np.abs(x) @ self.weights

    def step(self, point: Array, rate: Any) -> Array:
        """Return the feasible x with the least ½‖x − point‖² + rate·Σwⱼ|xⱼ|."""
        if self.feasible:
            return project(self.feasible.region, point, rate * self.weights)
        return shrink(point, rate * self.weights)

    def optimality(self, xs: Array, gradients: Array) -> Array:
        """Return the shortest subgradient of the whole objective, which is 0 just at a minimum."""
        if self.feasible:
            return shortest_subgradients(self.feasible.region, xs, gradients, self.weights)
        return shortest_subgradient(xs, gradients, self.weights)

    @property
    def region(self) -> Polyhedron:
        """Return the feasible set's rows and bounds, of which there may be none."""
        return self.feasible.region if self.feasible else Polyhedron.whole(len(self.weights))

    @property
    def box(self) -> tuple[Array, Array] | None:
        """Return each unknown's least and greatest value, where those are the only constraints."""
        return self.feasible.box if self.feasible else None

    @property
    def is_separable(self) -> bool:
        """Say whether it acts on each unknown alone."""
        return self.feasible is None or self.feasible.box is not None

    @property
    def obstacle(self) -> str:
        """Return the reason that a solver which takes no proximal steps is off."""
        if self.feasible:
            return tr("It can't keep to these constraints. Gradient descent and FISTA can.")
        return tr(
            "It can't stop at the lasso's kinks, where f has no gradient. Gradient descent and "
            "FISTA can."
        )


def pinned(x: Array, gradient: Array, low: Array | float, high: Array | float) -> Mask:
    """Tell for each unknown whether it is at a bound that keeps it from going downhill."""
    return ((x <= low) & (gradient >= 0)) | ((x >= high) & (gradient <= 0))
