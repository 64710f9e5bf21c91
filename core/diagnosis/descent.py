"""A descent that is hard to stall, which shows what lies below a point.

It is L-BFGS in the survey's units, on the face that bounds, constraints and a lasso leave open. Its
weak Wolfe search gets across kinks (Lewis and Overton, 2013), and allows for f's noise. Where it
stops it surveys afresh, and then looks along the directions in which f is flat or curves down.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, only
from descent_lab.core.diagnosis.terrain import FELT, Survey, Terrain, ratio

FLAT = 1e-3
"""A curvature below this, in the survey's units, may be none at all."""
MEMORY, _TRIALS, _PATIENCE, _MOST_PRODUCTS = 40, 50, 4, 60
Walk = Iterator[tuple[Array, float]]
"""Points along a line, each with how far f has risen there."""


class Foothold(NamedTuple):
    """A point of the descent, with all that it remembers."""

    x: Array
    gradient: Array
    height: float
    survey: Survey
    secants: tuple[tuple[Array, Array], ...] = ()
    """Each step and its change in the gradient, in the survey's units, with a product of 1."""
    age: int = 0
    """About how many steps it has taken since the survey. 0 where it has only just arrived."""
    idle: int = 0
    """The latest steps in a row that gained no more than noise."""
    drop: float = 0.0
    """How far f has fallen since the survey."""
    is_last: bool = False


def foothold(terrain: Terrain, x: Array) -> Foothold:
    """Survey x, to descend from there."""
    survey = terrain.survey(x)
    return Foothold(x, terrain.gradient(x, survey), terrain.height(x), survey)


def slopes(terrain: Terrain, at: Foothold) -> Array:
    """Return what the constraints and the lasso can't cancel of the gradient."""
    gradient = np.nan_to_num(at.gradient)
    return terrain.proximal.optimality(at.x, gradient) if terrain.objective.proximal else gradient


def onto_face(terrain: Terrain, at: Foothold) -> Callable[[Array], Array]:
    """Return the projection, in the survey's units, onto the moves that nothing presses against."""
    if not terrain.objective.proximal:
        return lambda move: move
    region, slope = terrain.region, slopes(terrain, at)
    least, greatest = region.subgradients(terrain.proximal.weights, at.x)
    is_free = (least == greatest) | (slope != 0)
    is_tangent = abs(region.normals @ slope) <= 1e-8 * abs(region.normals) @ abs(at.gradient)
    normals = region.normals[region.tight_rows(at.x) & is_tangent] * at.survey.scales * is_free
    inverse = np.linalg.pinv(normals)
    return lambda move: is_free * move - inverse @ (normals @ move)


def step(terrain: Terrain, at: Foothold) -> Foothold:
    """Return the next foothold, which `is_last` if nothing lower is to be found."""
    if at.is_last:
        return at
    if not at.age and (across := _across_level_ground(terrain, at)) is not None:
        return foothold(terrain, across)
    is_stale = at.age >= 30 + 3 * len(at.x)
    if at.idle < _PATIENCE and not is_stale and (lower := _quasi_newton(terrain, at)):
        return lower
    if at.drop > FELT * at.survey.noise:
        fresh = foothold(terrain, at.x)._replace(age=1)
        ratios = ratio(fresh.survey.scales, at.survey.scales)
        if is_stale and ratios.max() < 30 * ratios.min():  # what it has learned still holds
            return at._replace(age=1, survey=fresh.survey._replace(scales=at.survey.scales))
        return fresh
    return look_around(terrain, at)


def look_around(terrain: Terrain, at: Foothold) -> Foothold:
    """Leave a saddle, a plateau or a crease, or else mark the foothold as the last."""
    escape = _off_a_ridge(terrain, at)
    if escape is None and at.age:
        escape = _across_level_ground(terrain, at)
    if escape is None and terrain.gradient_cost <= _MOST_PRODUCTS:
        escape = _along_a_crease(terrain, at)
    return at._replace(is_last=True) if escape is None else foothold(terrain, escape)


def _quasi_newton(terrain: Terrain, at: Foothold) -> Foothold | None:
    project, slope = onto_face(terrain, at), slopes(terrain, at)
    scales = at.survey.scales * ~(at.survey.is_level | at.survey.is_blocked)
    direction, shares = project(scales * slope), []
    for s, y in reversed(at.secants):
        shares.append(s @ direction)
        direction = direction - shares[-1] * y
    for s, y in at.secants:
        direction = direction + (shares.pop() - y @ direction) * s
    landed = _search(terrain, at, -scales * project(direction), slope)
    if landed is None:
        return _quasi_newton(terrain, at._replace(secants=())) if at.secants else None
    x, gradient, height = landed
    s, y = ratio(x - at.x, scales), project(scales * (gradient - at.gradient))
    secants, drop = at.secants, at.height - height
    if s @ y > 1e-14 * norm(s) * norm(y):
        secants = (*secants, (s / np.sqrt(s @ y), y / np.sqrt(s @ y)))[-MEMORY:]
    idle = 0 if drop > 3 * at.survey.noise else at.idle + 1
    return Foothold(x, gradient, height, at.survey, secants, at.age + 1, idle, at.drop + drop)


def _search(
    terrain: Terrain, at: Foothold, move: Array, slope: Array
) -> tuple[Array, Array, float] | None:
    """Return x, the gradient and f where f is lower along a move, and no longer falls as fast."""
    promise, slack = -float(slope @ move), 3 * at.survey.noise
    short, long, length, best = 0.0, np.inf, 1.0, None
    for trial in range(_TRIALS if 0 < promise < np.inf else 0):
        x = terrain.moved(at.x, length * move)
        height, expected = terrain.height(x), -float(slope @ (x - at.x))
        drop = at.height - height
        lowest = length * expected / (expected - drop) / 2 if expected > drop else np.inf
        if not (expected > 0 and drop >= 1e-4 * expected - slack) or drop == np.inf:
            long = length
        elif not trial and expected > FELT * slack and 0.2 < abs(lowest - 1) < 100:
            best, length = (x, height), lowest  # the bottom of the parabola teaches the most
            continue
        elif best and short and height > best[1] + slack:
            break
        elif long == np.inf and drop > 0.95 * expected > slack and expected > promise * length / 2:
            short, best = length, (x, height)
        else:
            gradient = terrain.gradient(x, at.survey)
            if expected < slack or (gradient - at.gradient) @ (x - at.x) >= expected / 10:
                return x, gradient, height
            short, best = length, (x, height)
        if long == np.inf:
            length *= 2 + trial
        elif short:
            length = (short + long) / 2
        else:
            length = float(np.fmax(np.fmin(lowest, length / 2), length / 10))
        if long < np.inf and (long - short) * promise < slack:
            break
    return best and (best[0], terrain.gradient(best[0], at.survey), best[1])


def curvatures(terrain: Terrain, at: Foothold) -> tuple[Array, Array]:
    """Return f's curvatures in the survey's units, least first, and their directions as rows.

    They come from products with the Hessian, by Lanczos's method, so of many only the ends show.
    """
    survey, project, random = at.survey, onto_face(terrain, at), np.random.default_rng(0)
    affordable = (terrain.budget - terrain.spent) / terrain.gradient_cost / 8
    widths, basis, images = survey.steps / survey.scales, np.empty((0, len(at.x))), []
    direction = random.standard_normal(len(at.x))
    for _ in range(int(min(len(at.x), _MOST_PRODUCTS, max(affordable, 2)))):
        direction = project(direction + 1e-6 * norm(direction) * random.standard_normal(len(at.x)))
        whole = norm(direction := direction * (survey.scales > 0))
        for _ in range(2):
            direction = project(direction - basis.T @ (basis @ direction))
        if not norm(direction) > 1e-10 * whole:
            break
        direction /= norm(direction)
        length = 1 / np.nanmax(abs(direction) / widths)
        ends = (
            terrain.region.clip(at.x + t * survey.scales * direction) for t in (length, -length)
        )
        image = survey.scales * np.subtract(*(terrain.gradient(end, survey) for end in ends))
        if not np.isfinite(image := image / (2 * length)).all():
            break
        basis, direction = np.vstack([basis, direction]), image + direction
        images.append(image)
    small = basis @ np.reshape(images, basis.shape).T
    values, vectors = np.linalg.eigh(small / 2 + small.T / 2)
    # Far enough along level ground, the least trace of another unknown would tell.
    directions = vectors.T @ basis
    return values, directions * (abs(directions) > (1e-4 if survey.is_level.any() else 1e-9))


def scan(terrain: Terrain, at: Foothold, move: Array) -> Walk:
    """Walk in a move's direction, from within the survey's steps to ever further off."""
    lengths = 2.0 ** np.arange(-3, 80) / ratio(abs(move), at.survey.steps).max()
    return _walk(terrain, at, move, lengths)


def _walk(terrain: Terrain, at: Foothold, move: Array, lengths: Array) -> Walk:
    for length in lengths:
        x = terrain.moved(at.x, length * move)
        yield x, terrain.height(x) - at.height


def _lowest(at: Foothold, walks: Iterable[Walk]) -> Array | None:
    """Return the lowest point that any walk reaches before it climbs, if that is below x."""
    felt, best = FELT * at.survey.noise, None
    least = -felt
    for walk in walks:
        deepest = 0.0
        for x, rise in walk:
            if not -np.inf < rise <= deepest / 2 + felt:
                break
            deepest = min(deepest, rise)
            if rise < least:
                best, least = x, rise
    return best


def _off_a_ridge(terrain: Terrain, at: Foothold) -> Array | None:
    values, directions = curvatures(terrain, at)
    moves = directions[: np.clip((values < FLAT).sum(), 1, 3)] * at.survey.scales
    return _lowest(at, (scan(terrain, at, move) for move in (*moves, *-moves)))


def _along_a_crease(terrain: Terrain, at: Foothold) -> Array | None:
    """Follow the shortest mean of the gradients on either side, as one on the crease misleads."""
    aside = terrain.scattered(at.x, 10 * at.survey.steps)
    one, other = (terrain.gradient(terrain.moved(at.x, way), at.survey) for way in (aside, -aside))
    jump = one - other
    move = np.clip(other @ jump / (jump @ jump), -1, 0) * jump - other
    return _lowest(at, [scan(terrain, at, move)]) if 0 < norm(move) < np.inf else None


def _across_level_ground(terrain: Terrain, at: Foothold) -> Array | None:
    """Stride along the unknowns that f hardly feels, closely enough not to miss a narrow well."""
    survey, sizes = at.survey, np.where(at.x == 0, 1.0, at.survey.sizes)
    is_faint = survey.is_level | ((sizes / 2000 < survey.steps) & (survey.steps < sizes))
    masks = [only(j, len(sizes)) for j in np.flatnonzero(is_faint)[:8]]
    masks += [is_faint] * (len(masks) > 1)
    outward, inward = np.geomspace(0.05, 200, 50), 1 - np.geomspace(0.95, 1e-3, 30)
    walks = [(sign * sizes * mask, outward) for mask in masks for sign in (1, -1)]
    walks += [(-at.x * mask, inward) for mask in masks]
    if (hint := -at.gradient * survey.is_level).any():
        walks.append((hint / abs(hint / sizes).max(), outward))
    return _lowest(at, (_walk(terrain, at, move, lengths) for move, lengths in walks))
