"""The part of an objective that has no gradient: constraints, and ‖x‖₁."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.exact import projection
from descent_lab.core.exact.programme import (
    TIGHT,
    Polyhedron,
    best_multipliers,
    shortest_subgradient,
    shrink,
)
from descent_lab.core.exact.projection import project, shortest_subgradients

_ROUNDING = 1e-12
_MAX_NAMED = 60
"""Past so many constraints, those that contradict each other are not all sifted out."""


class Constraint(NamedTuple):
    """A constraint says that Σ coefficientⱼ·xⱼ is at most `limit`, or is equal to it."""

    text: str
    coefficients: Mapping[int, float]
    """Those that are not zero, each under its unknown's index."""
    limit: float
    is_equality: bool = False

    def normal(self, size: int) -> Array:
        """Return its outward normal, among so many unknowns."""
        normal = np.zeros(size)
        normal[list(self.coefficients)] = list(self.coefficients.values())
        return normal


class Active(NamedTuple):
    """An active constraint is met with equality. At x*, ∇f + Σ multiplier·normal = 0.

    Loosening it by δ lowers the least f by about multiplier·δ.
    """

    constraint: Constraint
    multiplier: float


class FeasibleSet:
    """A feasible set is the convex set of points that meet the constraints.

    Those are `typed` in the user's units, into which `reported` maps points linearly. In each
    method, `weights` has the wⱼ of a term Σwⱼ|xⱼ|. They are all 0 where there is no lasso.
    """

    def __init__(
        self, typed: Sequence[Constraint], size: int, reported: Callable[[Array], Array]
    ) -> None:
        self._typed = typed
        self.constraints = _in_solvers_units(typed, size, reported)
        self.region = region = _region(self.constraints, size)
        if _is_empty(region):
            raise InputError(_contradiction(self.constraints, size))
        self.box = (region.low, region.high) if region.is_box else None
        """The least and greatest value of each unknown, where those are the only constraints."""

    def active(self, x: Array, gradient: Array, weights: Array, noise: Array) -> list[Active]:
        """Return the constraints that a minimum meets with equality, with their multipliers.

        One that is no more than the gradient's `noise` accounts for is given as 0.
        """
        region, found = self.region, []
        tight = region.tight_rows(x)
        multipliers = best_multipliers(region, weights, x, gradient, tight, np.ones(len(x)))
        forces = np.abs(multipliers[:, None] * region.normals)
        noise = noise + TIGHT * (np.abs(gradient) + forces.max(initial=0))
        pull = shortest_subgradient(x, gradient + multipliers @ region.normals, weights)
        pull[np.abs(pull) <= noise] = 0
        multipliers[forces.max(axis=1) <= noise.max()] = 0
        rows = zip(tight, multipliers, strict=True)
        for constraint in self.constraints:
            if len(constraint.coefficients) > 1:
                is_tight, multiplier = next(rows)
            else:
                ((j, coefficient),) = constraint.coefficients.items()
                is_tight, multiplier = x[j] == constraint.limit / coefficient, 0.0
                if is_tight and (constraint.is_equality or pull[j] / coefficient < 0):
                    # A second constraint on the same bound bears nothing.
                    multiplier, pull[j] = -pull[j] / coefficient, 0
            if is_tight:
                found.append(Active(constraint, float(multiplier) + 0.0))
        return found

    def open_directions(self, x: Array, gradient: Array, weights: Array, noise: float) -> Array:
        """Return orthonormal rows along which no constraint or zero presses by more than noise."""
        pressing, total = [], gradient.copy()
        for constraint, multiplier in self.active(x, gradient, weights, 0 * x):
            normal = constraint.normal(len(x))
            total += multiplier * normal
            if constraint.is_equality or multiplier * norm(normal) > noise:
                pressing.append(normal / norm(normal))
        zeros = np.eye(len(x))[(x == 0) & (np.abs(total) < weights - noise)]
        _, values, axes = np.linalg.svd(np.vstack([*pressing, zeros, np.zeros(len(x))]))
        return axes[(values > _ROUNDING).sum() :]

    def snapped(self, x: Array, reported: Array) -> Array:
        """Return x in the user's units, given nearly that, with what is on a bound exactly so."""
        if np.array_equal(x, reported):
            return reported
        snapped = reported.copy()
        for typed, own in zip(self._typed, self.constraints, strict=True):
            if len(typed.coefficients) == 1:
                ((j, coefficient),) = typed.coefficients.items()
                terms = x[..., list(own.coefficients)] * list(own.coefficients.values())
                is_on = abs(terms.sum(-1) - own.limit) <= TIGHT * np.abs(terms).sum(-1)
                snapped[..., j] = np.where(is_on, typed.limit / coefficient + 0.0, snapped[..., j])
        return snapped


def _in_solvers_units(
    typed: Sequence[Constraint], size: int, reported: Callable[[Array], Array]
) -> list[Constraint]:
    scales, probe = reported(np.ones(size)), np.sqrt(np.arange(2.0, size + 2))
    if np.allclose(reported(probe), scales * probe, rtol=1e-14, atol=0):
        # Each unknown is only rescaled, so many thousands of them need no matrix.
        return [
            each._replace(coefficients={j: c * scales[j] for j, c in each.coefficients.items()})
            for each in typed
        ]
    images = reported(np.eye(size))
    normals = (images[:, list(each.coefficients)] @ [*each.coefficients.values()] for each in typed)
    return [
        each._replace(coefficients={int(j): normal[j] for j in np.flatnonzero(normal)})
        for each, normal in zip(typed, normals, strict=True)
    ]


def _region(constraints: Sequence[Constraint], size: int) -> Polyhedron:
    """Gather the constraints, with those on a single unknown as its bounds."""
    low, high, rows = np.full(size, -np.inf), np.full(size, np.inf), []
    for constraint in constraints:
        if len(constraint.coefficients) > 1:
            rows.append(constraint)
            continue
        ((j, coefficient),) = constraint.coefficients.items()
        end = constraint.limit / coefficient + 0.0
        if constraint.is_equality or coefficient < 0:
            low[j] = max(low[j], end)
        if constraint.is_equality or coefficient > 0:
            high[j] = min(high[j], end)
    normals = np.array([row.normal(size) for row in rows]).reshape(-1, size)
    limits = np.array([row.limit for row in rows])
    return Polyhedron(low, high, normals, limits, np.array([row.is_equality for row in rows], bool))


def _is_empty(region: Polyhedron) -> bool:
    try:
        projection.feasible_point(region)
    except projection.Infeasible:
        return True
    return False


def _contradiction(constraints: list[Constraint], size: int) -> str:
    """Name constraints that can't all hold, none of which could be left out."""
    needed, chunk = constraints, len(constraints)
    while chunk > 1 and (chunk * _MAX_NAMED > len(needed)):
        chunk = (chunk + 1) // 2
        for first in reversed(range(0, len(needed), chunk)):
            others = needed[:first] + needed[first + chunk :]
            if _is_empty(_region(others, size)):
                needed = others
    return tr(
        "These constraints contradict each other: {constraints}. Loosen or remove one.",
        constraints=listed([each.text for each in needed]),
    )


def listed(texts: Sequence[str], most: int = 8) -> str:
    """Join constraints with semicolons, leaving out the middle of a long list."""
    return "; ".join(texts if len(texts) <= most else [*texts[: most - 3], "…", *texts[-2:]])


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
