"""Draws the contours of the quadratic model that a solver believes in."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.running.results import Entry
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.strokes import DASHED

_PLUS = "+"
_SHARES_OF_VIEW = (0.12, 0.24, 0.36)


@np.errstate(all="ignore")
def draw_model(layer: Layer, entry: Entry, step: int) -> list[Key]:
    """Draw the model at a step, if the run has one in two unknowns, and return its legend."""
    trace, colour = entry.trace, layer.look.colour(entry.run.colour)
    problem, state = trace.setup.problem, trace.state(step)
    hessian = trace.solver.model_hessian(problem.objective, state) if problem.size == 2 else None
    if hessian is None or not np.isfinite(hessian).all():
        return []
    curvatures, axes = np.linalg.eigh(hessian)
    if not curvatures.all():
        return []
    offset = state.gradient @ axes / curvatures
    centre, here = state.x - axes @ offset, curvatures @ offset**2
    view = min(layer.frame.x.span, layer.frame.y.span)
    flattest = curvatures[np.abs(curvatures).argmin()]
    levels = [(flattest * (share * view) ** 2, 1.0) for share in _SHARES_OF_VIEW]
    for level, width in [*levels, (here, 2.0)]:
        xs, ys = (centre + _contour(curvatures, level) @ axes.T).T
        layer.line(xs, ys, colour, width, DASHED)
    layer.marker(centre[0], centre[1], colour, 6, _PLUS)
    middle = tr("its minimum") if curvatures[0] > 0 else tr("its saddle")
    if curvatures[1] < 0:
        middle = tr("its maximum")
    return [Key(tr("quadratic model"), colour, style=DASHED), Key(middle, colour, _PLUS)]


def _contour(curvatures: Array, level: float) -> Array:
    """Return points at which Σ curvature·u² has this level: an ellipse, or a hyperbola."""
    radii = np.sqrt(np.abs(level / curvatures))
    if (curvatures[0] > 0) == (curvatures[1] > 0):
        angles = np.linspace(0, 2 * np.pi, 181)
        unit = np.column_stack([np.cos(angles), np.sin(angles)])
    else:
        angles = np.append(np.linspace(-7, 7, 181), np.nan)
        branch = np.column_stack([np.sinh(angles), np.cosh(angles)])
        unit = np.vstack([branch, -branch])[:, :: 1 if level > 0 else -1]
    points: Array = radii * unit
    return points
