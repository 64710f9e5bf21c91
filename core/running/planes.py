"""Chooses the plane in which an experiment's paths and contours are drawn."""

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.problems.formula import finite
from descent_lab.core.problems.plane import WHOLE_PLANE, Plane, plane_of, plane_through
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.surface import Region, Surface
from descent_lab.core.references.reference import Reference


def curve_axes(problem: Problem, chosen: str) -> tuple[int, int] | None:
    """Return the places of the two parameters that a curve's paths are drawn over.

    Unless both are chosen, they are one that scales the curve and one that bends it.
    """
    if problem.curve is None or problem.size < 2:
        return None
    linear = problem.curve.linear
    named = [problem.names.index(name) for name in chosen.split(",") if name in problem.names]
    bending = [place for place in range(problem.size) if place not in linear]
    across, up, *_ = dict.fromkeys([*named, *linear[:1], *bending])
    return across, up


def plane_for(
    problem: Problem, start: Array, reference: Reference | None, axes: tuple[int, int] | None
) -> Plane | None:
    """Return the plane in which paths are drawn, if the problem has one worth drawing."""
    if problem.curve and axes:
        return plane_of(axes, reference.x if reference else start)
    if problem.size == 2:
        return WHOLE_PLANE
    if problem.size < 2 or reference is None:
        return None
    if problem.linear:
        return plane_through(start, reference.x, problem.linear.exact.stiffest_direction)
    if problem.surface:
        hessian = finite(problem.surface.function.derivatives(reference.x)[2])
        return plane_through(start, reference.x, np.linalg.eigh(hessian).eigenvectors[:, -1])
    return None


def first_view(surface: Surface, known: Reference | None) -> Region:
    """Return a formula's usual view, or a cube round its start and the minima nearest to that."""
    if surface.view:
        return surface.view
    fine = surface.grain
    start = surface.start / fine
    if known is None:
        centre, half = start / 2, max(3.0, float(np.abs(start).max()))
    else:
        points = known.points / fine
        nearest = points[np.argsort(norms(points - start))[:6]]
        shown = np.vstack([start, nearest, points[0]])
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        margin = 0.35 * np.abs(nearest[0] - start).max()
        half = float(0.55 * np.ptp(shown, axis=0).max() + margin) or 1.0
    return Region((centre - half) * fine, (centre + half) * fine)
