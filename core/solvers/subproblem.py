"""The quadratic model of f at a point, and its lowest point within a ball.

Along the model's own axes that is one equation in one unknown (Moré and Sorensen, 1983). With many
unknowns the axes are those of a Krylov space, which needs only products with the Hessian (Gould,
Lucidi, Roma and Toint, 1999).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.newton import is_definite

_MOST_FACTORED, _MOST_DIFFERENCED, _MOST_PRODUCTS = 300, 20, 200
_PROBING_PRODUCTS = 50
_RESIDUAL = 1e-3
"""The share of the gradient that a step in a Krylov space may leave unexplained."""


class Model(NamedTuple):
    """gᵀp + ½pᵀHp, along orthonormal axes in order of rising curvature."""

    axes: Array
    """As columns."""
    slopes: Array
    curvatures: Array

    @classmethod
    def of(cls, gradient: Array, hessian: Array, error: float, reach: float) -> Self:
        """Diagonalise H, whose relative `error` is known, at a point of length `reach`."""
        hessian = np.where(np.isfinite(hessian), hessian, 0.0)
        hessian = hessian / 2 + hessian.T / 2
        if is_definite(hessian, error):
            # The factor's singular values keep curvatures that H's own eigenvalues would lose.
            axes, roots, _ = np.linalg.svd(np.linalg.cholesky(hessian))
            return cls(axes[:, ::-1], gradient @ axes[:, ::-1], roots[::-1] ** 2)
        curvatures, axes = np.linalg.eigh(hessian)
        slopes, greatest = gradient @ axes, np.abs(curvatures).max()
        is_flat = np.abs(curvatures) <= error * greatest
        noise = 8 * EPSILON * greatest * reach + error * norm(gradient)
        slopes[is_flat & (np.abs(slopes) <= noise)] = 0
        return cls(axes, slopes, np.where(is_flat, np.maximum(curvatures, 0), curvatures))

    def lowest_within(self, radius: float) -> tuple[Array, float]:
        """Return the best move that is no longer than `radius`, and the drop that it predicts."""
        least = min(self.curvatures[0], 0.0)
        gaps, pull = self.curvatures - least, -self.slopes / radius
        # From this side, Newton's method on 1/‖p‖ never overshoots the shift.
        shift = max((np.abs(pull) - gaps).max(), 0.0)
        for _ in range(100):
            shifted = np.where(pull != 0, gaps + shift, 1.0)
            shares = pull / shifted
            length = norm(shares)
            if not length > 1 + 1e-12:
                break
            shift += (length - 1) * length**2 / (shares**2 / shifted).sum()
        if least < 0 and not pull[0]:  # the hard case: it curves down where it has no slope
            shares[0] = math.sqrt(max(1 - length**2, 0))
        move = radius * shares
        return self.axes @ move, -float(move @ (self.slopes + self.curvatures * move / 2))


def model_at(
    objective: Objective, x: Array, gradient: Array, radius: float, sizes: Array, *, probe: bool
) -> Model:
    """Return the model, from differences of gradients over `sizes` if there is no Hessian.

    A Krylov space grows from g, and so misses a way down that is square to it. To `probe` for one,
    it grows from a random vector.
    """
    error = 8 * EPSILON * math.sqrt(len(x))
    if objective.hessian and len(x) <= _MOST_FACTORED:
        return Model.of(gradient, objective.hessian(x), error, norm(x))
    error = 100 * error if objective.is_quadratic or objective.hessian else 1e-9
    if len(x) <= _MOST_DIFFERENCED:
        return Model.of(gradient, hessian_at(objective, x, radius, sizes), error, norm(x))
    times: Callable[[Array], Array] = partial(_differenced, objective, x, radius, sizes)
    if objective.hessian and not objective.is_quadratic:
        times = objective.hessian(x).dot
    return _in_krylov_space(times, gradient, radius, error, norm(x), probe or not gradient.any())


def hessian_at(objective: Objective, x: Array, radius: float, sizes: Array) -> Array:
    """Return the objective's own Hessian, or else one from 2n gradients."""
    if objective.hessian:
        return objective.hessian(x)
    rows = np.array([_differenced(objective, x, radius, sizes, axis) for axis in np.eye(len(x))])
    return rows / 2 + rows.T / 2


def _differenced(objective: Objective, x: Array, radius: float, sizes: Array, v: Array) -> Array:
    """Return Hv, from gradients that lie within `radius` if the unknowns' `sizes` allow."""
    if objective.is_quadratic:
        span = np.abs(x).max() or radius
    else:
        span = 1 / np.abs(v / np.clip(radius, 1e-8 * sizes, 1e-4 * sizes)).max()
    product = (objective.gradient(x + span * v) - objective.gradient(x - span * v)) / (2 * span)
    return np.where(np.isfinite(product), product, 0.0)


def _in_krylov_space(
    times: Callable[..., Array], g: Array, radius: float, error: float, reach: float, probe: bool
) -> Model:
    most = min(len(g), _PROBING_PRODUCTS if probe else _MOST_PRODUCTS)
    basis, projected = np.empty((most, len(g))), np.zeros((most, most))
    fresh, next_look = np.random.default_rng(0).standard_normal(len(g)) if probe else g, 1.0
    for count in range(1, most + 1):
        known = basis[:count]
        known[-1] = fresh / norm(fresh)
        product = times(known[-1])
        projected[count - 1, :count] = projected[:count, count - 1] = parts = known @ product
        fresh = product - parts @ known
        fresh -= known @ fresh @ known
        is_whole = count == most or not norm(fresh) > error * norm(product)
        if is_whole or (count >= next_look and not probe):
            model = Model.of(known @ g, projected[:count, :count], error, reach)
            left_over = norm(fresh) * abs(model.lowest_within(radius)[0][-1])
            if is_whole or left_over <= _RESIDUAL * norm(g):
                break
            next_look = 1.25 * count
    return model._replace(axes=known.T @ model.axes)
