"""Confidence intervals from the profile of f, which hold where a curve bends within its error bars.

A parameter's profile is the least f with that parameter held. Its interval ends where the profile
has risen as far as a straight model's would at the ends of the usual one (Bates and Watts, 1988).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.feasible import Constraint, FeasibleSet
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.variable_projection import descended, projected

_MAX_POINTS, _STEPS = 80, 60
_GROWTH = 4
_OPEN = 1e6
"""An end that lies beyond so many times the parameter and its first step is taken to be open."""
_TOLERANCE = 1e-7


class _Point(NamedTuple):
    """A point of the profile. Its height is 0 at x* and 1 at the end, and straight for a line."""

    x: Array
    height: float


@np.errstate(all="ignore")
def profile_intervals(
    curve: Curve, best: Array, shifts: Array, rise: float, progress: Progress
) -> Array:
    """Return a row of two ends for each parameter, with ±∞ for one that is open.

    Row j of `shifts` is how a straight model's x would move to the upper end of parameter j, or
    NaN if that is unknown. At either end f has gone up by `rise`.
    """
    floor, ends = float(curve.value(best)), np.empty((len(best), 2))
    for j, side in np.ndindex(ends.shape):
        pause = partial(progress, tr("Working out the intervals"), (2 * j + side) / ends.size)

        def lowest(x: Array, j: int = j, pause: Callable[[], None] = pause) -> _Point:
            held = _holding(curve, j, x[j], len(x))
            first = projected(held, held.clipped(x[None]))
            (point,), (value,) = descended(held, first, _STEPS, _TOLERANCE * rise / floor, pause)
            return _Point(point, math.sqrt(max(value - floor, 0) / rise))

        shift = shifts[j]
        if not 0 < shift[j] < math.inf:
            shift = np.eye(len(best))[j] * (abs(best[j]) or 1.0)
        bound = np.broadcast_to(curve.box[side], best.shape)[j]
        may_leap = j in curve.model.linear
        ends[j, side] = _end(lowest, best, j, shift if side else -shift, bound, may_leap)
    return ends


def _holding(curve: Curve, j: int, value: float, size: int) -> Curve:
    others = curve.bounds.constraints if curve.bounds else []
    kept = [each for each in others if j not in each.coefficients]
    held = FeasibleSet([*kept, Constraint("", {j: 1}, value, True)], size, np.asarray)
    return replace(curve, bounds=held)


def _end(
    lowest: Callable[[Array], _Point],
    best: Array,
    j: int,
    shift: Array,
    bound: float,
    may_leap: bool,
) -> float:
    """Follow the valley out along a shift, by secant steps, to where its height is 1.

    Unless it `may_leap`, the parameter nears 0 by stages, since its model may be another beyond.
    """
    sign, inside, outside = np.sign(shift[j]), _Point(best, 0.0), None
    last, heading, step = inside, shift / shift[j], shift[j]
    reach = _OPEN * (abs(best[j]) + abs(step))
    for _ in range(_MAX_POINTS):
        here = inside.x[j]
        goal = min(here + step, bound) if sign > 0 else max(here + step, bound)
        if not may_leap and abs(here) > abs(best[j]) / _OPEN and here:
            goal = here * np.clip(goal / here, 1 / _GROWTH, _GROWTH)
        guess = inside.x + (goal - here) * heading
        guess[j] = goal
        if not (found := lowest(guess)).height < 1 and outside is None:
            guess = np.where(np.arange(len(best)) == j, goal, inside.x)
            # Far out, the straight guess may have left the valley where a still one has not.
            found = found if found.height < 2 else min(found, lowest(guess), key=lambda p: p.height)
        if abs(found.height - 1) < 10 * _TOLERANCE or (found.height < 1 and goal == bound):
            return float(goal)
        if found.height < 1:
            if abs(goal - best[j]) > reach:
                break
            heading, inside = (found.x - inside.x) / (goal - here), found
        else:
            outside = found
        slope = (found.height - last.height) / np.float64(goal - last.x[j])
        step, last = goal + (1 - found.height) / slope - inside.x[j], found
        if outside is None:
            most = _GROWTH * (goal - best[j])
            step = step if 0 < step / most < 1 else most
        elif abs(gap := outside.x[j] - inside.x[j]) <= _TOLERANCE * abs(goal - best[j]):
            return float(inside.x[j])  # the model's domain ends here
        elif not 0 < step / gap < 1:
            step = gap / 2
    return float(sign * math.inf if outside is None else inside.x[j])
