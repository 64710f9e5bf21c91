"""Explains the selected run's current step on the contour plot."""

import math
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis import contours
from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import SearchedLine
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import inset
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.markers import symbol_of
from descent_lab.gui.plotting.scales import LogStepScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, SOLID
from descent_lab.gui.views.constraints import draw_projection

_UPWARD = "t1"
_WIDE = 40
"""Trials that reach this many times the step's length need a logarithmic axis."""


@np.errstate(all="ignore")
def draw_line_inset(layer: Layer, entry: Entry, step: int, clear_of: Array) -> None:
    """Draw the inset in the corner furthest from some points, given as a pair (xs, ys)."""
    trace = entry.trace
    if line := trace.solver.searched_line(trace.state(step), trace.state(step + 1)):
        _draw_search(layer, entry, line, step, clear_of)
    else:
        _draw_step(layer, entry, step, clear_of)


def _draw_step(layer: Layer, entry: Entry, step: int, clear_of: Array) -> None:
    """Plot f along the line of a step that took no trials, on which the step ends at 1."""
    look, trace = layer.look, entry.trace
    x, next_x = trace.state(step).x, trace.state(step + 1).x
    lengths = np.linspace(-0.25, 2.25, 41)
    heights = trace.setup.problem.objective.value(x + np.outer(lengths, next_x - x))
    scales = Scale(lengths[0], lengths[-1]), Scale.around(heights, 0.1)
    with inset(layer, tr("f along this step's line"), *scales, clear_of) as frame:
        layer.line(lengths, heights, look.ink, 1.4)
        for length, name in ((0, "x⁽ᵏ⁾"), (1, "x⁽ᵏ⁺¹⁾")):
            layer.vertical(length, look.muted, style=DOTTED)
            layer.text(name, length, frame.y.low, look.muted, (0.5, 0), offset=(0, 2))
        before, after = np.interp([0, 1], lengths, heights)
        _mark_ends(layer, entry, before, after)


def _draw_search(
    layer: Layer, entry: Entry, line: SearchedLine, step: int, clear_of: Array
) -> None:
    """Plot f against α, counted in the α taken, with each trial and the line they had to pass."""
    look, trace = layer.look, entry.trace
    before = trace.state(step)
    alpha = line.step_length or min(line.trials)
    move, trials = alpha * line.direction, np.array(line.trials) / alpha

    def heights_at(lengths: Any) -> Array:
        return trace.setup.problem.objective.value(before.x - np.outer(lengths, move))

    reach = max(1.08 * trials.max(), 2.25)
    across = (LogStepScale if reach > _WIDE else Scale).around([0, reach], pad=0)
    lengths = np.union1d(across.spaced(60), np.linspace(0, 2, 21))
    heights, tried = heights_at(lengths), heights_at(trials)
    first, lowest = heights[0], np.fmin.reduce([*heights[lengths <= 2.25], *tried])
    # Failed trials can be so high that they would flatten the dip, so they wait at the top edge.
    top = min(np.fmax.reduce(heights), first + 1.5 * (first - lowest) or np.inf)
    title = trn(
        "f along this step's line: {count} trial",
        "f along this step's line: {count} trials",
        len(trials),
    )
    lines = 8 if layer.frame.rect.width() > 600 * look.scale else 6
    with inset(layer, title, across, Scale.around([lowest, top], 0.1), clear_of, lines) as frame:
        layer.line(lengths, heights, look.ink, 1.4)
        if (share := line.sufficient_decrease) is not None:
            allowed = first - share * lengths * before.gradient.dot(move)
            layer.line(lengths, allowed, look.caution, 1.3, DASHED)
            end = np.flatnonzero(allowed >= lowest)[-1:]
            for length, height in zip(lengths[end], allowed[end], strict=True):
                side = (1, 0) if frame.x.fraction(length) > 0.7 else (0, 1)
                layer.text(tr("accept below"), length, height, look.caution, side, 11)
        is_above = ~(tried <= frame.y.high)
        layer.points(trials[~is_above], tried[~is_above], look.muted, 3)
        layer.points(trials[is_above], frame.y.value(0.97), look.muted, 3.5, _UPWARD)
        layer.vertical(1, look.muted, style=DOTTED)
        anchor = float(np.clip(frame.x.fraction(1.0), 0, 1))
        taken = f"α = {number(line.step_length, 3)}"
        layer.text(taken, 1, frame.y.low, "", (anchor, 0), 11, offset=(0, 2))
        if anchor < 0.5 and trials.max() > 1:
            longest = number(max(line.trials), 3)
            layer.text(longest, trials.max(), frame.y.low, look.muted, (0.8, 0), 11, offset=(0, 2))
        _mark_ends(layer, entry, first, heights_at([1.0])[0])


def _mark_ends(layer: Layer, entry: Entry, before: float, after: float) -> None:
    look, colour = layer.look, entry.run.colour
    layer.marker(0, before, look.paper, 3.5, edge=look.ink)
    layer.marker(1, after, look.colour(colour), 5, symbol_of(colour), look.paper)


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
