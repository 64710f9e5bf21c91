"""This module joins a model to the data that it is fitted to, and offers that to solvers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, Mask, norm, norms
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.loss import SQUARED, Loss
from descent_lab.core.problems.objective import MiniBatches, Objective, Profile
from descent_lab.core.problems.proximal import pinned

_BLOCK = 2**15
"""So many values of the model are worked out at once, which keeps them in the cache."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A curve has the residuals r = scales·(model − b), and f = Σρ(r) for its loss ρ.

    Its methods take one point, or many as rows, unless they say otherwise.
    """

    model: Model
    inputs: Array
    """A column for each that the model reads."""
    b: Array
    scales: Array | None = None
    """The square root of each row's weight."""
    loss: Loss = SQUARED
    low: Array | float = -np.inf
    high: Array | float = np.inf
    """The bounds on the unknowns, which the search for x* keeps within."""

    def on_rows(self, rows: Indices) -> Self:
        """Return the curve with only some of the data."""
        scales = None if self.scales is None else self.scales[rows]
        return replace(self, inputs=self.inputs[rows], b=self.b[rows], scales=scales)

    def clipped(self, x: Array) -> Array:
        """Return the nearest point within the bounds."""
        return np.clip(x, self.low, self.high)

    def pinned(self, x: Array, gradient: Array) -> Mask:
        """Tell which unknowns its bounds hold."""
        return pinned(x, gradient, self.low, self.high)

    def scaled(self, values: Array) -> Array:
        """Return a value for each row of data, weighted as the residuals are."""
        return values if self.scales is None else values * self.scales

    def weighted(self, values: Array, columns: Array) -> tuple[Array, Array]:
        """Return the residuals of the model's values, and columns weighted in the same way."""
        return self.scaled(values - self.b), self.scaled(columns.mT).mT

    def residuals(self, x: Array) -> Array:
        """Return r."""
        return self.scaled(self.model.values(x, self.inputs) - self.b)

    def linearised(self, x: Array) -> tuple[Array, Array]:
        """Return r and its Jacobian."""
        return self.weighted(*self.model.linearised(x, self.inputs))

    def reweighted(self, x: Array) -> tuple[Array, Array]:
        """Return the r and the Jacobian of the least-squares problem with the same gradient."""
        residuals, jacobian = self.linearised(x)
        if self.loss == SQUARED:
            return residuals, jacobian
        roots = np.sqrt(self.loss.weights(residuals))
        return residuals * roots, jacobian * roots[..., None]

    def cost(self, residuals: Array) -> Array:
        """Return Σρ(r)."""
        return np.asarray(self.loss.value(residuals).sum(axis=-1))

    def value(self, x: Array) -> Array:
        """Return f."""
        return self.in_blocks(lambda xs: self.cost(self.residuals(xs)), x)

    def gradient(self, x: Array) -> Array:
        """Return ∇f."""
        return self.in_blocks(lambda xs: self.gradient_from(*self.linearised(xs)), x)

    def gradient_from(self, residuals: Array, jacobian: Array) -> Array:
        """Return ∇f, given r and its Jacobian."""
        return (self.loss.slope(residuals)[..., None, :] @ jacobian)[..., 0, :]

    def hessian(self, x: Array, axes: Array | None = None) -> Array:
        """Return the Hessian at one point, or its form on the columns of `axes`.

        Turning J before it is squared keeps the digits that JᵀJ would lose.
        """
        axes = np.eye(len(x)) if axes is None else axes
        residuals, jacobian = self.linearised(x)
        turned = jacobian @ axes
        bend = self.model.curvature(x, self.inputs, self.scaled(self.loss.slope(residuals)))
        return (turned.T * self.loss.curvature(residuals)) @ turned + axes.T @ bend @ axes

    def profile(self, x: Array, direction: Array) -> Profile:
        """Return f along the line from one point against a direction."""
        unit, loss = -direction / norm(direction), self.loss

        def at(alpha: float) -> tuple[float, float, float]:
            taylor = self.model.along(x - alpha * direction, unit, self.inputs)
            taylor[0] -= self.b
            residuals, rates, bends = self.scaled(taylor)
            slopes = loss.slope(residuals)
            curvature = (loss.curvature(residuals) * rates) @ rates + slopes @ bends
            return float(self.cost(residuals)), float(slopes @ rates), float(curvature)

        return at

    def leverage(self, x: Array) -> Array:
        """Return how far r moves for a unit change in each unknown, at one point."""
        return norms(self.linearised(x)[1].T)

    def rounding(self, x: Array) -> float:
        """Return how much of f at one point may be rounding error."""
        size = norm(self.scaled(self.b))
        error = 8 * EPSILON * (size + min(float(self.leverage(x) @ np.abs(x)), 1e6 * size))
        return error * (norm(self.loss.slope(self.residuals(x))) + error)

    def in_blocks(self, function: Callable[[Array], Any], x: Array) -> Array:
        """Apply a function of points to so few at a time that memory stays small."""
        if x.ndim == 1:
            return np.asarray(function(x))
        points, count = x.reshape(-1, x.shape[-1]), max(1, _BLOCK // len(self.b))
        firsts = range(0, max(1, len(points)), count)
        results = np.concatenate([function(points[first : first + count]) for first in firsts])
        return results.reshape(*x.shape[:-1], *results.shape[1:])

    def objective(self, stride: float) -> Objective:
        """Return what solvers see, with line searches that set out in steps of `stride`."""

        def batch_gradient(rows: Indices, x: Array) -> Array:
            return self.on_rows(rows).gradient(x) * (len(self.b) / len(rows))

        return Objective(
            self.value,
            self.gradient,
            # An operation on an array takes as long as many of a matrix's multiplications.
            work=8 * self.model.work * (len(self.b) + 500),
            profile=self.profile,
            stride=stride,
            hessian=self.hessian,
            linearised=self.reweighted,
            mini_batches=MiniBatches(len(self.b), batch_gradient),
        )
