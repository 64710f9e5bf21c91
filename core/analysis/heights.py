"""f over a plane, made cheap enough to trace on a fine grid."""

from collections.abc import Callable

import numpy as np

from descent_lab.core.basics.arrays import Array, squares
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.residuals import Residuals

Heights = Callable[[Array], Array]
"""Takes rows of a plane's coordinates."""

CURVE_ROWS = 500
"""Past so many rows, a curve's contours take their shape from this many."""
_BINS = 8
"""A line's rows are merged into this many groups along each of three axes."""
_AT_ONCE = 2048


def reporting(function: Heights, progress: Progress) -> Heights:
    """Return a function of many points that takes them in blocks, so that it can be cancelled."""

    def in_blocks(places: Array) -> Array:
        blocks = []
        for block in np.array_split(places, len(places) // _AT_ONCE + 1):
            progress(tr("Working"), None)
            blocks.append(function(block))
        return np.concatenate(blocks)

    return in_blocks


def heights_over(problem: Problem, plane: Plane, anchor: Array) -> Heights:
    """Return f, less any constant. A sum over many rows keeps its height and slope at `anchor`."""
    whole, centre = Composition.of(problem), plane.project(anchor)
    own = _smooth_heights(whole.smooth, plane, plane.lift(centre))
    if not whole.is_penalised:
        return own
    return lambda places: own(places) + whole.penalty(plane.lift(places))


def _smooth_heights(problem: Problem, plane: Plane, anchor: Array) -> Heights:
    objective, centre = problem.objective, plane.project(anchor)
    total = problem.design.residuals if problem.design else None

    def tilted(sketch: Heights, level: Array | float = 0.0, slope: Array | float = 0.0) -> Heights:
        """Raise a function of moves from the anchor, which has that slope there, onto f."""
        tilt = plane.axes @ objective.gradient(anchor) - slope
        return lambda places: sketch(places - centre) + (places - centre) @ tilt + level

    if objective.residual:
        shape = np.linalg.qr(objective.residual.times(plane.axes).T).R.T
        return tilted(lambda moves: 0.5 * squares(moves @ shape))
    if objective.form:
        curvature = objective.form.times(plane.axes) @ plane.axes.T
        return tilted(lambda moves: 0.5 * np.vecdot(moves @ curvature, moves))
    if total and total.model is None:
        merged, still = _merged(total, plane.axes, anchor), np.zeros(2)
        return tilted(
            merged.value, total.value(anchor) - merged.value(still), merged.gradient(still)
        )
    if total and len(total.b) > CURVE_ROWS:
        few = total.on_rows(np.random.default_rng(0).choice(len(total.b), CURVE_ROWS, False))
        share = len(total.b) / CURVE_ROWS
        return tilted(
            lambda moves: share * few.value(anchor + moves @ plane.axes),
            total.value(anchor) - share * few.value(anchor),
            share * plane.axes @ few.gradient(anchor),
        )
    return lambda places: objective.value(plane.lift(places))


def _merged(total: Residuals, axes: Array, anchor: Array) -> Residuals:
    """Return a line's sum in two unknowns, with each group of similar rows replaced by its mean."""
    rows = np.column_stack([total.weighted(np.asarray(total.inputs @ axes.T)), -total.at(anchor)])
    counts = total.counted(np.ones(len(rows)))
    if len(rows) > _BINS**3:
        groups = np.zeros(len(rows), np.intp)
        for column in rows.T[::-1]:
            order = np.lexsort((column, groups))
            groups[order] = np.arange(len(rows)) * ((groups.max() + 1) * _BINS) // len(rows)
        sums = np.array([np.bincount(groups, counts * each) for each in rows.T])
        counts = np.bincount(groups, counts).astype(float)
        rows = (sums / counts).T
    return Residuals(rows[:, :2], rows[:, 2], loss=total.loss, counts=counts)
