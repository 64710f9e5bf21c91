"""Draws what a solver can't be understood without: a trust region, a simplex, a central path."""

from itertools import pairwise
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
from contourpy import contour_generator

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import required
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.barrier import Barrier, BarrierState
from descent_lab.core.solvers.nelder_mead import Simplex
from descent_lab.core.solvers.trust_region import Trial, TrustState
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.strokes import CROSS, DASHED, DOT, DOTTED, SOLID, translucent

_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 121))[:, None].view(float)
_MOST_TRIALS, _MOST_CORNERS, _MOST_EARLIER = 3, 8, 60
_TINT = 0.16
_MOST_WORK = 10**6
"""Past this, following the central path would hold up the drawing."""
_CENTRAL_PATHS = WeakKeyDictionary[Trace, tuple[Array, Array]]()

Drawn = tuple[list[Key], Array]
"""The keys of a legend, and the points that it should keep clear of."""


@np.errstate(all="ignore")
def draw_workings(layer: Layer, trace: Trace, step: int, colour: str) -> Drawn:
    """Draw how the solver comes to the step that follows this one."""
    plane, state, after = required(trace.setup.plane), trace.state(step), trace.state(step + 1)
    if isinstance(state, Simplex) and isinstance(after, Simplex):
        if not plane.is_slice and trace.stride == 1:
            _draw_earlier_simplices(layer, trace, step, colour)
        return _draw_simplex(layer, plane, state, after, colour)
    if isinstance(state, TrustState) and isinstance(after, TrustState) and state.radius:
        trials = after.trials[-_MOST_TRIALS:] if step < trace.steps else ()
        return _draw_trust_region(layer, trace, state, trials, colour)
    problem = trace.setup.problem
    if isinstance(state, BarrierState) and problem.size**3 * problem.objective.work < _MOST_WORK:
        return _draw_central_path(layer, trace, state.weight)
    return [], np.empty((0, 2))


def first_extent(trace: Trace) -> Array:
    """Return the first simplex or trust region, and the points that the first steps try."""
    plane, first = required(trace.setup.plane), trace.state(0)
    points = [plane.project(first.vertices if isinstance(first, Simplex) else first.x)]
    if isinstance(first, TrustState):
        points.append(points[0] + first.radius * _CIRCLE)
    for before, after in pairwise(map(trace.state, range(min(trace.steps, 3) + 1))):
        if isinstance(after, TrustState):
            points += [plane.project(before.x + trial.move) for trial in after.trials]
        elif isinstance(before, Simplex) and isinstance(after, Simplex):
            points += [plane.project(before.along(t)) for t, _ in after.trials]
    return np.vstack(points)


def _draw_trust_region(
    layer: Layer, trace: Trace, state: TrustState, trials: tuple[Trial, ...], colour: str
) -> Drawn:
    """With no trials to show, as while a lesson asks for the step, draw the circle and model."""
    plane, look = required(trace.setup.plane), layer.look
    here, radii = plane.project(state.x), [trial.radius for trial in trials] or [state.radius]
    keys, rims = [], [here + radius * _CIRCLE for radius in radii]
    if not plane.is_slice:
        hessian = required(trace.solver.model_hessian(trace.setup.problem.objective, state))
        across = 1.5 * radii[0] * np.linspace(-1, 1, 91)
        moves = np.stack(np.meshgrid(across, across), axis=-1)
        heights = np.vecdot(moves, state.gradient + moves @ hessian / 2)
        lengths = np.hypot(across, across[:, None])
        heights[lengths > across[-1]] = np.nan
        inside = heights[lengths <= radii[0]]
        columns, rows = layer.frame.across(here[0] + across), layer.frame.up(here[1] + across)
        for box in layer.under.labelled if layer.under else ():  # the dashes keep off the labels
            is_beside = abs(columns - box.center().x()) < box.width() / 2
            heights[np.ix_(abs(rows - box.center().y()) < box.height() / 2, is_beside)] = np.nan
        lines = contour_generator(here[0] + across, here[1] + across, heights)
        drop = trials[-1].predicted if trials else max(-inside.min(), inside.max() / 100)
        # The first of these passes through the step's end, where it touches the circle.
        for share in (-0.999, -3, -0.6, 0, 3, 12):
            for xs, ys in map(np.transpose, cast(Any, lines.lines(share * drop))):
                layer.line(xs, ys, look.ink, 1.1, DASHED)
        keys.append(Key(tr("quadratic model"), look.ink, style=DASHED))
    layer.area(rims[-1][:, 0], rims[-1][:, 1], translucent(colour, _TINT))
    layer.line(rims[-1][:, 0], rims[-1][:, 1], colour, 2.2)
    for trial, rim in zip(trials, rims, strict=False):
        x, y = plane.project(state.x + trial.move)
        numbers = f"Δ = {number(trial.radius, 3)}, ρ = {number(trial.ratio, 3)}"
        if trial is trials[-1]:
            layer.arrow(here, (x, y), colour)
            keys.append(Key(tr("accepted: {numbers}", numbers=numbers), colour, style=SOLID))
        else:
            layer.line(rim[:, 0], rim[:, 1], look.alarm, 1.6, DOTTED)
            layer.segments(here, (x, y), look.alarm, 1.6, DOTTED)
            layer.marker(x, y, look.alarm, 6, CROSS)
            keys.append(Key(tr("rejected: {numbers}", numbers=numbers), look.alarm, CROSS, DOTTED))
    return keys, np.vstack(rims)[::8]


def _draw_earlier_simplices(layer: Layer, trace: Trace, step: int, colour: str) -> None:
    states = map(trace.state, range(min(step, trace.steps, _MOST_EARLIER) + 1))
    corners = np.array([cast(Simplex, state).vertices for state in states])
    tails, tips = corners.reshape(-1, 2), np.roll(corners, 1, axis=1).reshape(-1, 2)
    layer.segments(tails.T, tips.T, colour, 0.6)


def _draw_simplex(layer: Layer, plane: Plane, now: Simplex, after: Simplex, colour: str) -> Drawn:
    look, corners, later = layer.look, plane.project(now.vertices), plane.project(after.vertices)
    tails, tips = np.triu_indices(min(len(corners), _MOST_CORNERS), 1)
    keys = [Key(tr("worst vertex"), colour, DOT, is_hollow=True)]
    if after is not now and after.move:
        layer.segments(later[tails].T, later[tips].T, look.ink, 1.6, DASHED)
        keys.insert(0, Key(str(after.move.value), look.ink, style=DASHED))
        for point in (now.along(t) for t, _ in after.trials):
            (x, y), is_kept = plane.project(point), (after.vertices == point).all(axis=1).any()
            layer.segments(corners[-1], (x, y), look.ink, 1, DOTTED)
            layer.marker(x, y, look.ink if is_kept else look.alarm, 5, DOT if is_kept else CROSS)
            if not is_kept:
                keys[2:] = [Key(tr("tried, and not kept"), look.alarm, CROSS)]
    if len(corners) == 3:
        layer.area(corners[:, 0], corners[:, 1], translucent(colour, _TINT))
    layer.segments(corners[tails].T, corners[tips].T, colour, 2)
    layer.points(corners[:, 0], corners[:, 1], colour, 3.5)
    layer.marker(corners[-1, 0], corners[-1, 1], look.paper, 5, edge=colour)
    return keys, np.vstack([corners, later])


def _draw_central_path(layer: Layer, trace: Trace, weight: float) -> Drawn:
    if trace not in _CENTRAL_PATHS:
        solver, setup = cast(Barrier, trace.solver), trace.setup
        weights, xs = solver.central_path(trace.stepper.objective, setup.start)
        _CENTRAL_PATHS[trace] = -np.log(weights), required(setup.plane).project(xs)
    (depths, points), ink = _CENTRAL_PATHS[trace], layer.look.ink
    layer.line(points[:, 0], points[:, 1], ink, 1.8, DASHED)
    keys = [Key(tr("central path"), ink, style=DASHED)]
    if weight:
        x, y = (np.interp(-np.log(weight), depths, column) for column in points.T)
        layer.marker(x, y, "", 8, edge=ink)
        words = tr("its point for τ = {weight}", weight=number(weight, 3))
        keys.append(Key(words, ink, DOT, is_hollow=True))
    return keys, points
