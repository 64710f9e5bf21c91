"""This module chooses the plane in which an experiment's paths and contours are drawn."""

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.plane import WHOLE_PLANE, Plane, plane_of, plane_through
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.reference import Reference


def curve_axes(problem: Problem, chosen: str) -> tuple[int, int] | None:
    """Return the places of the two parameters that a curve's paths are drawn over.

    Unless both are chosen, they are one that scales the curve and one that bends it.
    """
    if problem.curve_fit is None or problem.size < 2:
        return None
    linear = problem.curve_fit.curve.model.linear
    named = [problem.names.index(name) for name in chosen.split(",") if name in problem.names]
    bending = [place for place in range(problem.size) if place not in linear]
    across, up, *_ = dict.fromkeys([*named, *linear[:1], *bending])
    return across, up


def plane_for(
    problem: Problem, start: Array, reference: Reference | None, axes: tuple[int, int] | None
) -> Plane | None:
    """Return the plane in which paths are drawn, if the problem has one worth drawing."""
    if problem.curve_fit and axes:
        return plane_of(axes, reference.x if reference else start)
    if problem.size == 2:
        return WHOLE_PLANE
    if problem.size < 2 or problem.stiffest_direction is None or reference is None:
        return None
    return plane_through(start, reference.x, problem.stiffest_direction)
