"""Evaluates and frames the graph of an objective that has one unknown."""

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import sample_steps

_FURTHEST = 3
"""An iterate is framed within so many times the distance from the start to x*."""
_HEADROOM = 0.35
_MAX_WORK = 100_000
"""A dearer objective would take too long to evaluate all along its graph."""


def has_graph(setup: Setup) -> bool:
    """Tell whether the problem has one unknown, and an objective that is quick enough to draw."""
    return setup.problem.size == 1 and setup.problem.objective.work <= _MAX_WORK


@np.errstate(all="ignore")
def values(setup: Setup, xs: Array) -> Array:
    return setup.problem.objective.value(xs[:, None])


@np.errstate(all="ignore")
def slope(setup: Setup, x: float) -> float:
    """Return f′(x), with a lasso's term, which the objective's gradient leaves out."""
    objective = setup.problem.objective
    smooth = float(objective.gradient(np.array([x]))[0])
    return smooth + objective.proximal.weights[0] * np.sign(x) if objective.proximal else smooth


def is_feasible(setup: Setup, xs: Array) -> Mask:
    region = setup.feasible.region if setup.feasible else None
    low, high = (region.low[0], region.high[0]) if region else (-np.inf, np.inf)
    is_within: Mask = (low <= xs) & (xs <= high)
    return is_within


def _iterates(result: Result) -> Array:
    paths = (trace.path[sample_steps(trace.steps, 200, 100), 0] for trace in result.traces)
    return np.concatenate([result.setup.start, *paths])


def _best(setup: Setup) -> Array:
    return setup.reference.x if setup.reference else np.empty(0)


def places(result: Result) -> Array:
    """Return the values to keep in view: both sides of x*, and iterates that don't dwarf them."""
    setup, iterates = result.setup, _iterates(result)
    start = setup.start[0]
    if setup.reference:
        minima = setup.reference.points[:, 0]
        goal = minima[np.abs(minima - start).argmin()]
    else:
        early = iterates[:4]
        goal = early[np.isfinite(early)][-1]
    reach = abs(goal - start) or abs(start) or 1.0
    near = iterates[np.abs(iterates - goal) <= _FURTHEST * reach]
    return np.concatenate([near, _best(setup), [start, goal - 0.6 * reach, goal + 0.6 * reach]])


def heights(result: Result, left: float, right: float) -> Array:
    """Return the heights to keep in view: those of the steps, and the graph near their levels.

    A steep wall or a pole would otherwise flatten all that the steps do.
    """
    setup = result.setup
    visited = np.concatenate([_iterates(result), _best(setup)])
    levels = values(setup, visited[(left <= visited) & (visited <= right)])
    levels, curve = levels[np.isfinite(levels)], values(setup, np.linspace(left, right, 200))
    if not len(levels) or not np.ptp(levels):
        return curve
    room = _HEADROOM * np.ptp(levels)
    return np.concatenate([levels, curve.clip(levels.min() - room, levels.max() + room)])
