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

from descent_lab.core.basics.arrays import Array, only
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.proximal import Constraint, FeasibleSet
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.guesses import guesses
from descent_lab.core.references.curves.variable_projection import Candidates, descended, projected

_MAX_POINTS, _STEPS = 80, 60
_GROWTH = 4
_OPEN = 1e6
"""An end that lies beyond so many times the parameter and its first step is taken to be open."""
_TOLERANCE = 1e-7
_GUESSES, _BEST_GUESSES, _MAX_VALLEYS = 200, 6, 4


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
    NaN if that is unknown. At either end f has gone up by `rise`. Where a parameter that shapes the
    curve is loose, x*'s valley may not be the lowest all the way, so others are sought at each end.
    """
    floor, ends = float(curve.value(best)), np.empty((len(best), 2))
    box = (curve.bounds.region.low, curve.bounds.region.high) if curve.bounds else curve.box
    is_firm = np.delete(shifts.diagonal() < np.abs(best) / 2, curve.model.linear).all()
    elsewhere = None if is_firm else guesses(curve, _GUESSES, np.random.default_rng(0))
    for j, side in np.ndindex(ends.shape):
        pause = partial(progress, tr("Working out the intervals"), (2 * j + side) / ends.size)

        def lowest(x: Array, j: int = j, pause: Callable[[], None] = pause) -> _Point:
            """Descend from a point, or the best of several, with parameter j as in the first."""
            starts = np.atleast_2d(x)
            bounds, rows = _holding(curve, j, starts[0, j])
            held = replace(curve, bounds=FeasibleSet(bounds, len(best), np.asarray))
            first = projected(held, held.clipped(starts))
            first = first.lowest(_BEST_GUESSES) if np.isfinite(first.heights).any() else first
            found = descended(held, first, _STEPS, _TOLERANCE * rise / floor, pause)
            points, values = _meeting([*bounds, *rows], curve, found, starts[0]) if rows else found
            return _Point(points[values.argmin()], math.sqrt(max(values.min() - floor, 0) / rise))

        shift = shifts[j]
        if not 0 < shift[j] < math.inf:
            shift = np.eye(len(best))[j] * (abs(best[j]) or 1.0)
        bound = np.broadcast_to(box[side], best.shape)[j]
        may_leap, shift = j in curve.model.linear, shift if side else -shift
        end = _end(lowest, best, _Point(best, 0.0), j, shift, bound, may_leap)
        for _ in range(_MAX_VALLEYS):
            beyond = end + (end - best[j]) / 1000
            if elsewhere is None or not (bound - beyond) * shift[j] > 0:
                break
            starts = np.vstack([best, elsewhere])
            starts[:, j] = beyond
            if not (other := lowest(starts)).height < 1:
                break
            along = np.eye(len(best))[j] * (beyond - best[j] or shift[j]) / 4
            end = _end(lowest, best, other, j, along, bound, may_leap)
        # One that others make up for has no limit at 0, though it can't be followed through it.
        is_lost = np.isnan(shifts[j, j]) and abs(end) < abs(best[j]) / _OPEN
        ends[j, side] = bound if is_lost else end
    return ends


def _holding(curve: Curve, j: int, value: float) -> tuple[list[Constraint], list[Constraint]]:
    """Return the bounds with one parameter held, and the constraints that tie several together."""
    given = curve.bounds.constraints if curve.bounds else []
    rows = [each for each in given if len(each.coefficients) > 1]
    kept = [each for each in given if len(each.coefficients) == 1 and j not in each.coefficients]
    return [*kept, Constraint("", {j: 1}, value, True)], rows


def _meeting(
    constraints: list[Constraint], curve: Curve, found: Candidates, start: Array
) -> Candidates:
    """Keep the minima that meet all the constraints, and if the lowest doesn't, descend anew."""
    try:
        feasible = FeasibleSet(constraints, len(start), np.asarray)
    except InputError:  # they leave no room for the value that is held
        return Candidates(start[None], np.array([np.inf]))
    is_met = feasible.region.contains(found.points)
    kept = Candidates(found.points, np.where(is_met, found.heights, np.inf))
    if is_met[lowest := found.heights.argmin()]:
        return kept
    within = replace(curve, bounds=feasible)
    minima = [within.polished(x, quietly) for x in (start, found.points[lowest])]
    heights = np.nan_to_num([each.height for each in minima], nan=np.inf, posinf=np.inf)
    return kept.joined(Candidates(np.array([each.x for each in minima]), heights))


def _end(
    lowest: Callable[[Array], _Point],
    best: Array,
    inside: _Point,
    j: int,
    shift: Array,
    bound: float,
    may_leap: bool,
) -> float:
    """Follow a valley out along a shift, by secant steps, to where its height is 1.

    Unless it `may_leap`, the parameter nears 0 by stages, since its model may be another beyond.
    """
    sign, outside = np.sign(shift[j]), None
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
            guess = np.where(only(j, len(best)), goal, inside.x)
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
