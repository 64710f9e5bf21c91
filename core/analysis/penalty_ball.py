"""Traces a penalty's level set through x*, and the contour of f that touches it."""

from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis.heights import heights_over
from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.plane import WHOLE_PLANE, Box
from descent_lab.core.problems.problem import Composition
from descent_lab.core.running.setup import Setup

_GRID = 301


class BallAndContour(NamedTuple):
    """Two curves touch at x*, and f's own minimum lies at the middle of one of them."""

    ball: Array
    """A disc for ridge and a diamond for the lasso. With an intercept it is a band."""
    contour: list[Array]
    unpenalised: Array | None


def penalty_terms(setup: Setup) -> Composition | None:
    """Return the terms of a problem in two unknowns with a penalty and an x*."""
    terms = setup.problem.composition
    is_drawn = terms and (terms.ridge or terms.lasso) and not terms.feasible
    return terms if is_drawn and setup.problem.size == 2 and setup.reference else None


def ball_extent(setup: Setup) -> Array:
    """Return points that a view has to hold, to show the two curves touch."""
    terms, own = penalty_terms(setup), setup.free_reference
    if terms is None or setup.reference is None:
        return np.empty((0, 2))
    x = setup.reference.x
    corners = _ball(terms, x) if terms.penalised.all() else x[None]
    # On a projector the formula lies along the bottom.
    corners = np.vstack([corners, corners.min(axis=0) - (0, 0.15) * np.ptp(corners, axis=0)])
    return corners if own is None else np.vstack([corners, own.x])


@np.errstate(all="ignore")
def ball_and_contour(setup: Setup, box: Box) -> BallAndContour | None:
    """Return the curves within a box, if the problem has two unknowns and a penalty."""
    from contourpy import contour_generator

    terms = penalty_terms(setup)
    if terms is None or setup.reference is None or not terms.penalised.any():
        return None
    x = setup.reference.x
    heights = heights_over(terms.smooth, WHOLE_PLANE, x)
    if terms.penalised.all():
        ball = _ball(terms, x)
    else:
        sides = np.array([[box.left, box.bottom], [box.right, box.top]])
        low, high = np.where(terms.penalised, np.outer([-1, 1], np.abs(x)), sides)
        ball = np.array([low, (high[0], low[1]), high, (low[0], high[1]), low])
    across, up = np.linspace(box.left, box.right, _GRID), np.linspace(box.bottom, box.top, _GRID)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    tracer: Any = contour_generator(across, up, heights(grid).reshape(_GRID, _GRID))
    own = setup.free_reference
    return BallAndContour(ball, list(tracer.lines(heights(x[None])[0])), own.x if own else None)


def _ball(terms: Composition, x: Array) -> Array:
    angles = np.radians(np.arange(361))
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    # Along each ray the penalty is ½·ridge·r² + slope·r.
    level, slopes = terms.penalty(x), terms.lasso * np.abs(rays).sum(axis=1)
    if not level:
        return np.zeros_like(rays)
    radii = 2 * level / (slopes + np.sqrt(slopes**2 + 2 * terms.ridge * level))
    return np.asarray(radii[:, None] * rays)
