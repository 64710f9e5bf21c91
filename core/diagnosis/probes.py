"""The measurements on which a verdict rests."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, norm, only
from descent_lab.core.diagnosis.descent import (
    FLAT,
    Foothold,
    curvatures,
    foothold,
    look_around,
    step,
)
from descent_lab.core.diagnosis.terrain import (
    FELT,
    FIRST_STEP,
    WIDTH,
    BudgetSpentError,
    Stencil,
    Terrain,
    ratio,
)

_MOST_CHECKED = 300


class Mismatch(NamedTuple):
    """A gradient beside f's own slopes, for some unknowns, the worst first."""

    unknowns: Indices
    claimed: Array
    measured: Array
    wrong: int
    """How many of them disagree."""


def mismatch(terrain: Terrain, at: Foothold) -> Mismatch | None:
    """Compare the gradient with differences of f, at x and beside it, where no term vanishes."""
    survey = at.survey
    steps = np.minimum(survey.steps, terrain.room)
    steps = np.where(survey.is_level, np.minimum(steps, FIRST_STEP * (abs(at.x) + 1e-3)), steps)
    aside = terrain.scattered(at.x, 30 * steps * ~survey.is_level)
    for x in (at.x, at.x + aside):
        claimed, unknowns = terrain.gradient(x), np.flatnonzero(steps > 0)
        if len(unknowns) > min(_MOST_CHECKED, terrain.budget / 60):
            unknowns = np.unique([*_suspects(terrain, x, claimed, steps)])
        rise, bend, misfit = terrain.stencil(x, unknowns, steps[unknowns])
        noise = survey.noise if x is at.x else max(survey.noise, terrain.noise(x, 1e3 * aside / 30))
        allowed = 2 * misfit + 20 * noise + abs(bend) / 20 + abs(rise) / 500
        excess = np.nan_to_num(abs(claimed[unknowns] * steps[unknowns] - rise) / allowed)
        excess[np.isnan(claimed[unknowns]) & (misfit < abs(bend) / 10)] = np.inf
        if wrong := int((excess > 1).sum()):
            order = np.argsort(-excess)
            measured = rise / steps[unknowns]
            return Mismatch(unknowns[order], claimed[unknowns][order], measured[order], wrong)
    return None


def _suspects(terrain: Terrain, x: Array, claimed: Array, steps: Array) -> Iterator[int]:
    """Yield a few of many unknowns, each found by keeping the half that disagrees more."""
    move = terrain.scattered(x, steps) * (x - 2 * steps > terrain.region.low)
    move *= x + 2 * steps < terrain.region.high

    def disagreement(group: Indices) -> float:
        part = np.zeros(len(x))
        part[group] = move[group]
        rise = Stencil.of(terrain.along(x, part, np.arange(-2.0, 3.0))).rise
        return float(np.nan_to_num(abs(rise - claimed[group] @ move[group]), nan=np.inf))

    for group in np.array_split(np.flatnonzero(steps > 0), min(len(x), 3)):
        while len(group) > 1:
            group = max(np.array_split(group, 2), key=disagreement)
        yield from group


def descend(terrain: Terrain, at: Foothold, steps: int) -> Iterator[Foothold]:
    """Yield the footholds below one, until the rest can't matter or the budget runs low."""
    top, budget = at, terrain.budget
    terrain.budget -= (budget - terrain.spent) / 3
    try:
        for _ in range(steps):
            before, at = at, step(terrain, at)
            if not at.drop and 0 < before.drop < 1e-24 * (top.height - at.height):
                beyond = look_around(terrain, at)
                is_worthwhile = at.height - beyond.height > 1e-20 * (top.height - at.height)
                at = beyond if is_worthwhile else at._replace(is_last=True)
            yield at
            if at.is_last or (abs(at.x) > 1e40 * (abs(top.x) + top.survey.steps)).any():
                return
    except BudgetSpentError:
        return
    finally:
        terrain.budget = budget


def shortfall(terrain: Terrain, top: Foothold, bottom: Foothold, start: Array | None) -> Array:
    """Return how far each unknown is from the bottom, as a share of its size.

    One that is small or 0 there takes its size from the others, or from where the run began.
    """
    gap, move = top.height - bottom.height, top.x - bottom.x
    noise = top.survey.noise + bottom.survey.noise
    if not gap > 10 * noise:
        return np.zeros(len(move))
    scales, sizes = np.minimum(top.survey.scales, bottom.survey.scales), abs(bottom.x)
    is_zero = sizes <= abs(move) / 30 + 3 * scales * math.sqrt(bottom.survey.noise)
    # With everything at 0, no test is free of units. Then both x and f must be far from small.
    lent = np.maximum(1.0, scales / 100) if start is None else 0.0
    if not is_zero.all():
        like_others = scales * np.median(ratio(sizes, scales)[~is_zero])
        sizes = np.maximum(sizes, np.minimum(like_others, np.median(sizes[~is_zero])))
        lent = np.minimum(like_others, np.maximum(1.0, scales))
    lent = lent if start is None else np.maximum(lent, abs(start - bottom.x))
    own = np.maximum(bottom.survey.sizes, np.minimum(WIDTH, abs(bottom.x) / 300))
    sizes = np.where(own < abs(bottom.x), own, sizes)
    shares = ratio(abs(move), np.where(is_zero, lent, sizes))
    # A parabola has no width. So where a fair part of f can go, |x| is taken for an offset.
    widths = np.clip(scales / 100, np.minimum(sizes / 1e4, 300 * scales), sizes / 30).clip(WIDTH)
    removable = math.sqrt(gap / (abs(bottom.height) + FELT * noise)) / 10
    shares = np.maximum(shares, np.minimum(abs(move) / widths, removable) * ~is_zero)
    if start is not None and gap > (terrain.height(start) - bottom.height) / 2:
        shares = np.maximum(shares, np.minimum(100 * shares, 0.1))  # most of the way is left
    half, beyond, behind = (
        terrain.height(terrain.moved(bottom.x, length * move)) - bottom.height
        for length in (0.5, 30, -30)
    )
    is_apart = shares.max() > (0 if start is None else EPSILON)  # beside the way that a run came
    if gap > FELT * noise and max(beyond, behind) < 20 * gap and is_apart:
        return np.asarray(shares / min(shares.max(), 1))  # the bowl is not much wider than the move
    # At a flat bottom such as x⁴, f is as good from further off.
    order = np.clip(np.log2(gap / max(half, noise)), 2, 6) if half < gap else 2
    return np.asarray(shares * min(shares.max(), 1) ** (order / 2 - 1))


def endless_fall(terrain: Terrain, top: Foothold, bottom: Foothold) -> Array | None:
    """Return the descent's move, or the part of it that ran off, if f never rises that way."""
    whole = bottom.x - top.x
    growth = abs(whole) / (top.survey.sizes + 1e3 * top.survey.steps)
    slack = FELT * bottom.survey.noise
    for move in (whole, whole * (growth >= np.nanmax(growth) / 10)):
        further = bottom.x + np.outer([1, 4, 16, 64], move)
        rises = np.array([terrain.height(x) for x in further]) - bottom.height
        has_overflowed = bottom.height < -1e250 or np.nanmax(growth) > 1e30
        if has_overflowed or ((rises <= slack).all() and terrain.region.contains(further).all()):
            return move
    return None


def saturated(terrain: Terrain, at: Foothold, slight: float) -> Array | None:
    """Return a move off level ground, in unknowns that f feels on one side of x and not the other.

    A decay's rate is such an unknown, once it is so great that nothing is left to decay.
    """
    survey, x, found = at.survey, at.x, np.zeros(len(at.x))
    effects = abs(at.gradient * x) + ratio(x, survey.scales) ** 2
    for j in np.flatnonzero(survey.is_level | (effects < slight))[:12]:
        axis, size = 1.0 * only(j, len(x)), abs(x[j]) or 1.0
        if x[j] and not (survey.is_level[j] and size < survey.steps[j]):
            sides = [(x[j], [1, 10, 100], [-0.5, -0.9, -0.99, -2])]
        else:
            size = survey.steps[j]
            sides = [(sign * size, [10, 100], [-10, -100]) for sign in (1, -1)]
        for length, away, back in sides:
            changes = abs(terrain.along(x, length * axis, np.array([0, *away, *back])))
            changes = abs(changes[1:] - changes[0])
            if changes[: len(away)].max() < slight < np.nanmax(changes) / 100:
                found[j] = -length
    return found if found.any() else None


def wall_near(terrain: Terrain, at: Foothold, j: int, reach: float) -> tuple[int, float] | None:
    """Return the side on which f ends near x, and the value, if it ends in one unknown alone."""
    axis = only(j, len(at.x))

    def is_inside(value: float, x: Array = at.x) -> bool:
        return not math.isnan(terrain.height(np.where(axis, value, x)))

    for side in (-1, 1):
        inner, outer = at.x[j], at.x[j] + side * reach
        if math.isfinite(outer) and not is_inside(outer):
            for _ in range(20):
                middle = (inner + outer) / 2
                inner, outer = (middle, outer) if is_inside(middle) else (inner, middle)
            wall = round(float(inner), 3 - math.floor(math.log10(reach))) + 0.0
            aside = at.x + terrain.scattered(at.x, at.survey.sizes / 10 + at.survey.steps)
            ends = (is_inside(wall + each * side * reach / 100, aside) for each in (-1, 1))
            return (side, wall) if next(ends) and not next(ends) else None
    return None


def is_creased(terrain: Terrain, at: Foothold, move: Array) -> bool:
    """Say whether f has a crease or a jump within a move of x, to either side.

    It zooms in on wherever f bends most. Each halving quarters a smooth f's second difference, but
    only halves that at a crease, and leaves a jump's as it was.
    """
    centre, width, bends = 0.0, 1.0, []
    finest = 1e4 * EPSILON / np.nanmax(abs(move / at.x), initial=EPSILON)
    values = terrain.along(at.x, move, np.array([-1.0, 0.0, 1.0]))
    while width > max(finest, 1e-9) and abs(np.diff(values, 2)[0]) > FELT * at.survey.noise:
        bends.append(abs(np.diff(values, 2)[0]))
        width /= 2
        between = terrain.along(at.x, move, centre + np.array([-width, width]))
        five = np.insert(values, [1, 2], between)
        place = int(abs(np.diff(five, 2)).argmax())
        centre, values = centre + (place - 1) * width, five[place : place + 3]

    def shrinks_slowly(noise: float) -> bool:
        felt = [bend for bend in bends if bend > FELT * noise][-9:]
        return len(felt) > 5 and all(
            felt[-1 - k] < 1.5 * 2.4**k * felt[-1] for k in (3, len(felt) - 1)
        )

    # Where f is 0 at x, its rounding is far coarser a little way off.
    sizes = at.survey.sizes + abs(move)
    return shrinks_slowly(0) and shrinks_slowly(terrain.noise(at.x + move, sizes))


class Floor(NamedTuple):
    """A move along the floor of a valley, which is level or else falls away from the origin."""

    move: Array
    is_level: bool


def along_the_floor(terrain: Terrain, at: Foothold, sizes: Array) -> Floor | None:
    """Look for a point as low as a minimum or lower, by leaving that where it is flattest.

    The way back down follows a valley that curves, as that of a product ab does.
    """
    values, directions = curvatures(terrain, at)
    if not len(values) or values[0] > (FLAT if len(values) == len(at.x) else 10 * FLAT):
        return None
    scales, direction = at.survey.scales, directions[0]
    length = max(norm(ratio(sizes, scales) * direction) / 10, 3e3 * at.survey.noise**0.5)
    length = max(length, 1e-2 * (at.survey.sizes < sizes / 30).all())
    # Where the sizes are offsets, so long a move would leave a valley that curves.
    short = norm(ratio(np.minimum(sizes, WIDTH), scales) * direction) / 10
    is_offset = 1e6 * at.survey.noise**0.5 < short < length / 30
    for stride in (length, -length, short) if is_offset else (length, -length):
        x = terrain.moved(at.x, stride * scales * direction)
        if np.isfinite(terrain.height(x)):
            aside = foothold(terrain, x)
            end = [aside, *descend(terrain, aside, 100)][-1]
            distance = norm(ratio(end.x - at.x, scales))
            allowed = 10 * max(at.survey.noise, end.survey.noise) + 1e-22 * distance**2
            is_far, rise = distance > abs(stride) / 4, end.height - at.height
            is_outward = norm(ratio(end.x, scales)) > 1.05 * norm(ratio(at.x, scales))
            if is_far and abs(rise) <= allowed:
                return Floor(end.x - at.x, is_level=True)
            if is_far and is_outward and -1e-3 * abs(at.height) < rise < 0 and values[0] < FLAT**2:
                return Floor(end.x - at.x, is_level=False)
    return None
