"""Takes a quadratic programme from no start at all to its last digit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, column_peaks, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.exact.double_double import DoubleDouble, residuals
from descent_lab.core.exact.programme import (
    SEARCHING,
    Polyhedron,
    Programme,
    Solution,
    least_slopes,
)
from descent_lab.core.exact.projection import feasible_point, near_minimum, project
from descent_lab.core.exact.scaling import Scaled

Gradient = Callable[[Array, Array], Array]
"""Takes x and a vector, and gives that vector plus the gradient at x."""

_MANY = 100
"""With more unknowns than this, the search begins on easier problems."""
_EASING = (1e-2, 1e-3, 1e-4, 1e-5)
"""The ridge of each easier problem, for unit columns."""
_FIRST_ORDER_STEPS = 200
_MAX_FLAT_DIRECTIONS = 60
"""Among minima that extend in more directions than this, the shortest is not sought."""
_TIE = 1e-9


def solve_programme(programme: Programme, progress: Progress = quietly) -> Solution:
    """Return the minimum, or raise `Unbounded`."""
    x = feasible_point(programme.region)
    if (near := near_minimum(programme, x, progress)) is not x:
        x = near
    elif len(x) > _MANY and len(programme.region.limits) < _MANY:
        # Ill-conditioned steps overshoot, and so would find the kinks one at a time.
        for share in _EASING:
            ridge = programme.ridge + share * programme.columns.lengths**2
            easier = replace(programme, ridge=ridge)
            x = easier.minimise(_approach(easier, x, progress), progress).x
    return programme.minimise(x, progress)


def precise_gradient(a: Matrix, b: Array) -> Gradient:
    """Return the gradient of ½‖Ax − b‖², found in twice the working precision."""
    return lambda x, added: -_precisely(a, x, b, -added)[1]


def polished(programme: Programme, solution: Solution, gradient: Gradient) -> Array:
    """Mend the last digits of a minimum, given a better gradient of its quadratic and slopes."""
    region, (x, multipliers) = programme.region, solution
    rows = region.tight_rows(x) | (multipliers != 0)
    face, lengths = programme.face(x, rows), programme.columns.lengths
    added = programme.weights * np.sign(x) + multipliers @ region.normals
    for _ in range(3):
        change = np.zeros(len(x))
        if rows.any():
            slacks, _ = _precisely(region.normals[rows], x, region.limits[rows], 0 * x)
            change = face.closing(slacks)
        change += face.correction(gradient(x + change, added + programme.ridge * x))
        x = x + change
    # Refinement only ever approaches a zero, or a bound that bears no load.
    rounding = 4 * EPSILON * (norm(x * lengths) + 256 * EPSILON * norm(programme.columns.target))
    x = np.where((programme.weights > 0) & (x * solution.x < 0), 0.0, x)
    x = region.snapped(x, rounding / lengths)
    is_sound = region.contains(x) and is_optimal(programme, Solution(x, multipliers))
    return x if is_sound else project(region, solution.x, 0 * x)


def is_optimal(programme: Programme, solution: Solution) -> bool:
    """Say whether a feasible x meets the optimality conditions, to rounding."""
    pull, rounding = _pull(programme, solution)
    left = least_slopes(programme.region, programme.weights, solution.x, pull)
    return norm(left / programme.sizes) <= norm(rounding / programme.sizes)


def other_minima(programme: Programme, solution: Solution) -> tuple[Array, Array]:
    """Return the shortest minimum, and orthonormal rows, perhaps none, along which others lie."""
    region, weights, (x, multipliers) = programme.region, programme.weights, solution
    pull, rounding = _pull(programme, solution)
    # Another minimum has the same gradient, so an unknown may move only where f is level.
    rises = pull + np.where(x < 0, -weights, weights) > rounding
    falls = pull + np.where(x > 0, weights, -weights) < -rounding
    low = np.where((weights > 0) & (x > 0), region.low.clip(0), region.low)
    high = np.where((weights > 0) & (x < 0), region.high.clip(max=0), region.high)
    low, high = np.where(falls, x, low), np.where(rises, x, high)
    rows = region.is_equality | (multipliers != 0)
    flat = programme.face_between(low, high, rows).flat_directions()
    if not 0 < len(flat) <= _MAX_FLAT_DIRECTIONS:
        return x, flat
    moves = _moves_within(region._replace(low=low, high=high), x, flat)
    if _is_a_point(moves):
        return x, flat[:0]
    move = project(moves, -flat @ x, np.zeros(len(flat))) @ flat
    shortest = np.where(np.abs(x + move) <= _TIE * np.abs(move), 0.0, x + move)
    return project(region, np.clip(shortest, low, high), 0 * x), flat


def _pull(programme: Programme, solution: Solution) -> tuple[Array, Array]:
    """Return the gradient with the rows' forces, and a generous bound on its rounding."""
    (x, multipliers), normals = solution, programme.region.normals
    rounding = programme.noise(x) + EPSILON * (np.abs(multipliers) @ np.abs(normals))
    return programme.gradient(x) + multipliers @ normals, 1000 * rounding


def _moves_within(region: Polyhedron, x: Array, flat: Array) -> Polyhedron:
    """Return the z for which x + zᵀ·flat is in the region."""
    normals = np.vstack([region.normals @ flat.T, flat.T, -flat.T])
    room = np.concatenate([region.slacks(x).clip(0), region.high - x, x - region.low])
    scales = np.append(norms(region.normals), np.ones(2 * len(x)))
    matters = np.isfinite(room) & (norms(normals) > _TIE * scales)
    return Polyhedron.whole(len(flat)).with_rows(normals[matters], room[matters])


def _is_a_point(moves: Polyhedron) -> bool:
    zeros = np.zeros(len(moves.low))
    cone = moves.directions_at(zeros)
    unit = cone.normals / norms(cone.normals)[:, None]
    if len(unit) <= len(zeros) or np.linalg.matrix_rank(unit, _TIE) < len(zeros):
        return False
    # Any way out then leads away from some row and toward none.
    return norm(project(cone, -unit.sum(axis=0), zeros)) <= _TIE


def _precisely(a: Matrix, x: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """Return r = b − Ax and c + Aᵀr, each rounded only at the end."""
    exponents = np.frexp(column_peaks(a))[1].astype(np.intp)
    scaled_x, scaled_c = DoubleDouble.of(np.ldexp(x, exponents)), np.ldexp(c, -exponents)
    residual, imbalance = residuals(Scaled(a, exponents), scaled_x, b, scaled_c, quietly)
    return residual, np.ldexp(imbalance, exponents)


def _approach(programme: Programme, x: Array, progress: Progress) -> Array:
    """Take accelerated proximal gradient steps, which cheaply find most of the kinks."""
    matrix, direction = programme.columns.matrix, np.cos(np.arange(len(x)) ** 2.0) + 1
    for _ in range(20):
        direction = (matrix @ (direction / norm(direction))) @ matrix + programme.ridge
    rate, ahead, start = 0.9 / (norm(direction) + programme.ridge.max()), x, x
    for k in range(_FIRST_ORDER_STEPS):
        progress(str(SEARCHING), None)
        point = ahead - rate * programme.gradient(ahead)
        new = project(programme.region, point, rate * programme.weights)
        ahead, x = new + k / (k + 3) * (new - x), new
    return x if programme.value(x) < programme.value(start) else start
