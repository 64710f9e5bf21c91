"""Explains the selected run's current step on the contour plot."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.analysis import contours
from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.strokes import DASHED, SOLID
from descent_lab.gui.views.constraints import draw_projection
from descent_lab.gui.views.line_inset import draw_line_inset

_PLUS = "+"
_SHARES_OF_VIEW = (0.12, 0.24, 0.36)
OVERLAYS = {
    "gradient-arrow": tr_lazy("Arrow down the gradient"),
    "momentum-arrow": tr_lazy("Arrow along the momentum"),
    "step-arrow": tr_lazy("Arrow for the step taken"),
    "line-inset": tr_lazy("f along the step's line"),
    "model": tr_lazy("Quadratic model of Newton or BFGS"),
}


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


def draw_overlays(layer: Layer, view_state: ViewState) -> None:
    """Draw the solver's own workings, and those of `OVERLAYS` that are switched on."""
    entry, step = view_state.selected, view_state.explained_step
    if entry is None:
        return
    draw_projection(layer, entry, step)
    keys, drawn = list[Key](), np.empty((0, 2))
    if entry.trace.solver.has_workings:
        from descent_lab.gui.views.workings import draw_workings  # with the solvers that it knows

        keys, drawn = draw_workings(layer, entry.trace, step, layer.look.colour(entry.run.colour))
    elif view_state.is_on("model"):
        keys = draw_model(layer, entry, step)
    here = entry.trace.path[min(step, entry.trace.steps)]
    goes_on = step < entry.trace.steps
    arrows = _arrows(layer, view_state, entry)
    for arrow in arrows:
        layer.arrow(here, here + arrow.move, arrow.colour, arrow.width)
        keys.append(Key(arrow.words, arrow.colour, style=SOLID))
    landmarks = np.vstack(contours.landmarks(entry.trace.setup))[:2]
    clear_of = np.vstack([landmarks, drawn, here, *(here + arrow.move for arrow in arrows)]).T
    if goes_on and view_state.is_on("line-inset"):
        draw_line_inset(layer, entry, step, clear_of)
    if keys:  # labels beside the arrows would hide the short ones
        draw_legend(layer, keys, clear_of)


class _Arrow(NamedTuple):
    words: str
    move: Array
    colour: str
    width: float


def _arrows(layer: Layer, view_state: ViewState, entry: Entry) -> list[_Arrow]:
    """All are to scale, so that with momentum the other two add up to the step."""
    trace, step, look = entry.trace, min(view_state.explained_step, entry.trace.steps), layer.look
    here, arrows = trace.path[step], []
    if view_state.is_on("gradient-arrow"):
        factor = _gradient_factor(layer.frame, trace)
        words = "−∇f" if factor == 1 else f"−{number(factor, 3)} ∇f"
        arrows.append(_Arrow(words, -factor * _gradient_in_plane(trace, step), look.ink, 1.6))
    if step == trace.steps:  # only the gradient is left, which shows why the run stopped
        return arrows
    momentum = trace.solver.momentum
    if view_state.is_on("momentum-arrow") and momentum:
        move = momentum * (here - trace.path[max(step - 1, 0)])
        arrows.append(_Arrow(tr("momentum"), move, look.caution, 2))
    if view_state.is_on("step-arrow"):
        move = trace.path[step + 1] - here
        arrows.append(_Arrow(tr("step"), move, look.colour(entry.run.colour), 2.6))
    return arrows


def _gradient_in_plane(trace: Trace, step: int) -> Array:
    state, setup = trace.state(step), trace.setup
    gradient: Array = required(setup.plane).axes @ setup.problem.objective.gradient(state.x)
    return gradient


def _gradient_factor(frame: Frame, trace: Trace) -> float:
    """Return the learning rate, or else the power of ten at which the first gradient fits.

    It is the same at every step, so the arrow shrinks as the gradient does.
    """
    first = _gradient_in_plane(trace, 0)
    share_of_view = norm(first / (frame.x.span, frame.y.span))
    rate = trace.solver.base_rate
    if rate and 0.02 < rate * share_of_view < 2:
        return float(rate)
    if not 1e-300 < share_of_view < 1e300:
        return 1.0
    return float(10.0 ** math.floor(math.log10(0.9 / share_of_view)))
