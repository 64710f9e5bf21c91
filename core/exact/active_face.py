"""Minimises a quadratic where some unknowns are held, and some rows are equalities."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, norm, norms
from descent_lab.core.exact.columns import Columns

_NEGLIGIBLE = 64 * EPSILON
"""Singular values below this are rounding, as the columns and the normals have unit length."""
_LEVEL = 1e-11
"""A flat direction is level if its slope is below this share of all the slopes."""
_SETTLED = 1e-9
"""After a correction this small, the next would be rounding."""


class FaceStep(NamedTuple):
    """A step leads to the minimum, unless it is a ray, along which f falls for ever."""

    change: Array
    is_ray: bool = False


class Face:
    """A face lets the `free` unknowns move, in any way that leaves each normal·x as it is."""

    def __init__(self, columns: Columns, ridge: Array, free: Indices, normals: Array) -> None:
        self._columns, self._ridge, self._free = columns, ridge[free], free
        self._sizes = np.hypot(columns.lengths[free], np.sqrt(self._ridge))
        scaled = normals[:, free] / self._sizes
        lengths = norms(scaled)
        lengths[lengths == 0] = 1.0
        left, values, right = np.linalg.svd(scaled / lengths[:, None], full_matrices=False)
        kept = values > _NEGLIGIBLE
        self._held = right[kept]
        """Orthonormal rows that span the normals."""
        self._inverse = left[:, kept] / values[kept] / lengths[:, None]

    def multipliers(self, gradient: Array) -> Array:
        """Return the μ that bring gradient + normalsᵀμ nearest to 0 in the free unknowns."""
        return np.asarray(-self._inverse @ (self._held @ (gradient[self._free] / self._sizes)))

    def multiplier_noise(self, noise: Array) -> Array:
        """Return how far the multipliers may be out, given the rounding in the gradient."""
        return norms(self._inverse) * norm(noise[self._free] / self._sizes)

    def closing(self, slacks: Array) -> Array:
        """Return the shortest move that adds these amounts to each normal·x."""
        return self._lifted(slacks @ self._inverse @ self._held)

    def step(self, x: Array, slopes: Array) -> FaceStep:
        """Return the way to the least ½‖Mx − c‖² + ½Σridgeⱼxⱼ² + slopesᵀx on the face."""
        free, columns = self._free, self._columns
        if len(self._held) == len(free):
            return FaceStep(np.zeros(len(x)))
        if self._gram_solver:
            change = np.zeros(len(x))
            for _ in range(3):
                gradient = columns.gradient(x + change) + slopes
                gradient[free] += self._ridge * (x + change)[free]
                change += (correction := self.correction(gradient))
                if norm(correction) <= _SETTLED * norm(change):
                    break
            return FaceStep(change)
        left, values, right = self._decomposition
        pull = slopes[free] / self._sizes
        flat = self._along(pull) - pull @ right.T @ right
        if len(values) + len(self._held) < len(free) and norm(flat) > _LEVEL * norm(pull):
            flat[np.abs(flat) < _LEVEL * norm(flat)] = 0
            return FaceStep(self._lifted(-flat), is_ray=True)
        # From the residual and not the gradient, so that the condition number isn't squared.
        residual = np.append(columns.residual(x), (np.sqrt(self._ridge) * x[free])[self._ridge > 0])
        return FaceStep(self._lifted(-(residual @ left + right @ pull / values) / values @ right))

    def correction(self, gradient: Array) -> Array:
        """Return Newton's step along the face, for a point at which the gradient is small."""
        if len(self._held) == len(self._free):
            return np.zeros(len(gradient))
        pull = gradient[self._free] / self._sizes
        if self._gram_solver:
            return self._lifted(-self._gram_solver(pull))
        _, values, right = self._decomposition
        return self._lifted(-(right @ pull / values**2) @ right)

    def flat_directions(self) -> Array:
        """Return orthonormal rows that span the moves along which the quadratic does not curve."""
        size = len(self._columns.lengths)
        if len(self._held) == len(self._free) or self._gram_solver:
            return np.empty((0, size))
        curved = np.vstack([self._held, self._decomposition[2]])
        rest = np.linalg.qr(curved.T, mode="complete").Q.T[len(curved) :]
        # Unknowns that take no part in a dependence must stay exactly as they are.
        rest = np.where(np.abs(rest) > _LEVEL, rest, 0.0) / self._sizes
        involved, flat = rest.any(axis=0), np.zeros((len(rest), size))
        flat[:, self._free[involved]] = np.linalg.qr(rest[:, involved].T).Q.T
        return flat

    def _along(self, scaled: Array) -> Array:
        return np.asarray(scaled - scaled @ self._held.T @ self._held)

    def _lifted(self, scaled: Array) -> Array:
        whole = np.zeros(len(self._columns.lengths))
        whole[self._free] = scaled / self._sizes
        return whole

    @cached_property
    def _gram_solver(self) -> Callable[[Array], Array] | None:
        solve = self._columns.gram_solver(self._free, self._ridge, self._sizes)
        if solve is None or not len(self._held):
            return solve
        images = np.array([solve(row) for row in self._held])
        shares = np.linalg.solve(self._held @ images.T, images)
        return lambda pull: self._along(solve(pull) - (images @ pull) @ shares)

    @cached_property
    def _decomposition(self) -> tuple[Array, Array, Array]:
        """Return the SVD of the unit columns along the face, without its flat directions."""
        below = np.diag(np.sqrt(self._ridge))[self._ridge > 0]
        unit = np.vstack([self._columns.chosen(self._free), below]) / self._sizes
        left, values, right = np.linalg.svd(self._along(unit), full_matrices=False)
        kept = values > _NEGLIGIBLE * values.max(initial=1.0)
        return left[:, kept], values[kept], self._along(right[kept])
