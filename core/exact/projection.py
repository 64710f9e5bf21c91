"""Finds the nearest point of a polyhedron, also after the lasso's shrinking.

Given the rows' multipliers μ, that point is point − normalsᵀμ, shrunk and then clipped to the
bounds. So only μ is sought, and there are seldom more than a few rows.
"""

from contextlib import suppress

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, Mask, gram, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.exact.active_face import Columns
from descent_lab.core.exact.programme import Polyhedron, Programme, Unbounded, least_slopes, shrink

_GUESSES = 12
_FEW_ROWS, _MANY_ROWS = 6, 20
_MAX_WHITENED = 3000
_DAMPING = 1e-10


class Infeasible(Exception):
    """No point meets all the constraints."""


def feasible_point(region: Polyhedron) -> Array:
    """Return a point of the region, whatever the unknowns' units, or raise `Infeasible`."""
    zeros = np.zeros(len(region.low))
    if (region.low > region.high).any():
        raise Infeasible
    if region.contains(x := region.clip(zeros)):
        return x
    unit = region.normals / norms(region.normals)[:, None]
    scales = np.ldexp(1.0, np.frexp(np.abs(unit).max(axis=0))[1])
    balanced = region._replace(
        low=region.low * scales, high=region.high * scales, normals=region.normals / scales
    )
    return np.asarray(_nearest_by_duality(balanced, zeros, zeros) / scales)


def project(region: Polyhedron, points: Array, weights: Array) -> Array:
    """Return the feasible x with the least ½‖x − point‖² + Σwⱼ|xⱼ|, for a point or each row."""
    xs = region.clip(shrink(points, weights))
    if region.is_box:
        return xs
    given, found = np.atleast_2d(points), np.atleast_2d(xs)
    each = np.broadcast_to(weights, given.shape)
    left = np.flatnonzero(~region.contains(found) & np.isfinite(given).all(axis=1))
    if len(left) and len(region.limits) <= _FEW_ROWS and not weights.any():
        left = _settle_on_one_row(region, given, found, left)
    for k in left:
        found[k] = _nearest(region, given[k], each[k])
    return xs


def shortest_subgradients(region: Polyhedron, xs: Array, gradients: Array, weights: Array) -> Array:
    """Return what the constraints and the lasso can't cancel of the gradient, at each point."""
    left = least_slopes(region, weights, xs, gradients)
    if region.is_box:
        return left
    points, slopes, found = np.atleast_2d(xs, gradients, left)
    for k in np.flatnonzero(region.tight_rows(points).any(axis=1)):
        x, cone = points[k], region.directions_at(points[k])
        found[k] = -project(cone, -slopes[k] - weights * np.sign(x), weights * (x == 0))
    return left


def _settle_on_one_row(region: Polyhedron, points: Array, found: Array, left: Indices) -> Indices:
    """Fill in, all at once, the projections that a single row explains. Return those still left."""
    for row, normal in enumerate(region.normals):
        shares = (points[left] @ normal - region.limits[row]) / (normal @ normal)
        moves = shares[:, None] * normal
        xs = points[left] - moves
        is_within = (region.clip(xs) == xs).all(axis=1)
        xs = region.snapped(xs, 8 * EPSILON * np.abs(moves))
        presses = (region.is_equality[row] | (shares > 0)) & (region.slacks(xs)[:, row] == 0)
        settled = is_within & presses & region.contains(xs)
        found[left[settled]], left = xs[settled], left[~settled]
    return left


def _nearest(region: Polyhedron, point: Array, weights: Array) -> Array:
    """Guess the tight rows from the last guess's point, and turn to the sure way if that fails."""
    multipliers = np.zeros(len(region.limits))
    x = _point_for(region, point, weights, multipliers)
    for _ in range(_GUESSES):
        rows = region.is_equality | (multipliers > 0) | (region.slacks(x) < 0)
        part = region.normals[rows] * _is_free(region, x, weights)
        excess = region.normals[rows] @ x - region.limits[rows]
        multipliers[rows] += np.linalg.lstsq(part @ part.T, excess, rcond=1e-10)[0]
        multipliers[(multipliers < 0) & ~region.is_equality] = 0
        x = _point_for(region, point, weights, multipliers)
        rows = region.is_equality | (multipliers > 0)
        terms = np.abs(point) + np.abs(multipliers) @ np.abs(region.normals)
        excess = region.normals @ x - region.limits
        rounding = 16 * EPSILON * (np.abs(region.normals) @ terms)
        if (np.where(rows, np.abs(excess), excess) <= rounding).all():
            x = mended(region, x, weights, rows)
            if region.contains(x):
                return x
    with suppress(Infeasible):
        return _nearest_by_duality(region, point, weights)
    # The dual takes a very thin region for an empty one.
    distance = Programme(Columns(np.eye(len(x)), point), region, 0 * x, weights, 0 * x)
    x, multipliers = distance.minimise(feasible_point(region))
    return mended(region, x, weights, region.is_equality | (multipliers > 0))


def _point_for(region: Polyhedron, point: Array, weights: Array, multipliers: Array) -> Array:
    x = shrink(point - multipliers @ region.normals, weights)
    rounding = 8 * EPSILON * (np.abs(point) + np.abs(multipliers) @ np.abs(region.normals))
    return region.snapped(x, rounding)


def _is_free(region: Polyhedron, x: Array, weights: Array) -> Mask:
    return np.asarray((region.low < x) & (x < region.high) & ((x != 0) | (weights == 0)))


def mended(region: Polyhedron, x: Array, weights: Array, rows: Mask) -> Array:
    """Meet these rows to x's own rounding, which is finer than that of a distant point."""
    for _ in range(3):
        slacks = region.slacks(x)
        if not (slacks[rows].any() or (slacks < 0).any()):
            break
        rows = rows | (slacks < 0)
        part = region.normals[rows] * _is_free(region, x, weights)
        lengths = norms(region.normals[rows])
        gaps = (region.limits - region.normals @ x)[rows]
        change = np.linalg.lstsq(part / lengths[:, None], gaps / lengths)[0]
        x = region.snapped(x + change, 64 * EPSILON * np.abs(change).max())
    return x


def _nearest_by_duality(region: Polyhedron, point: Array, weights: Array) -> Array:
    matrix, dual = _dual(region, weights, point)
    multipliers = dual[: len(region.limits)]
    x = _point_for(region, point, weights, multipliers)
    x = region.snapped(x, 8 * EPSILON * (np.abs(matrix) @ np.abs(dual)).max())
    x = mended(region, x, weights, region.is_equality | (multipliers > 0))
    if not region.contains(x):
        raise Infeasible
    return x


def near_minimum(programme: Programme, start: Array, progress: Progress) -> Array:
    """Return a feasible point on nearly the face of a minimum, or else the feasible start.

    Going by faces meets tight rows one at a time, but the dual finds many at once. In unknowns
    whose Hessian is the identity, the minimum is a projection.
    """
    region, weights, sizes = programme.region, programme.weights, programme.sizes
    if len(region.limits) <= _MANY_ROWS or len(start) > _MAX_WHITENED:
        return start
    unit = gram(programme.columns.matrix) / sizes / sizes[:, None]
    unit[np.diag_indices(len(start))] = 1 + _DAMPING
    inverse = np.linalg.inv(np.linalg.cholesky(unit)) / sizes
    point = -inverse @ programme.gradient(start)
    point += np.linalg.solve(inverse.T, start)
    with suppress(Infeasible):
        matrix, dual = _dual(region, weights, point, inverse, progress)
        x = (point - matrix @ dual) @ inverse
        x = region.snapped(x, 1e-9 * norm(x * sizes) / sizes)
        x = mended(region, x, weights, region.is_equality | (dual[: len(region.limits)] > 0))
        if region.contains(x) and programme.value(x) < programme.value(start):
            return x
    return start


def _dual(
    region: Polyhedron,
    weights: Array,
    point: Array,
    turn: Array | None = None,
    progress: Progress = quietly,
) -> tuple[Array, Array]:
    """Solve the dual, which has bounds alone, and has no minimum just if the region is empty.

    It gives the normals of the rows, bounds and kinks as columns, after any `turn`, and for each
    its multiplier.
    """
    whole, has_kink = region.with_bounds_as_rows(), weights > 0
    matrix = np.hstack([whole.normals.T, np.eye(len(point))[:, has_kink]])
    matrix = matrix if turn is None else turn @ matrix
    allowed = Polyhedron.box(
        np.append(np.where(whole.is_equality, -np.inf, 0.0), -weights[has_kink]),
        np.append(np.full(len(whole.limits), np.inf), weights[has_kink]),
    )
    zeros = np.zeros(matrix.shape[1])
    slopes = np.append(whole.limits, weights[has_kink] * 0)
    dual = Programme(Columns(matrix, point), allowed, slopes, zeros, zeros)
    try:
        return matrix, dual.minimise(zeros, progress).x
    except Unbounded:
        raise Infeasible from None
