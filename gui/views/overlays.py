"""Draws over the contours: constraints, a penalty's ball, and the selected run's current step."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSizeF

from descent_lab.core.analysis import contours
from descent_lab.core.analysis.regions import (
    BallAndContour,
    corners_of,
    feasible_polygon,
    free_minimum,
)
from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Entry
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import SearchedLine
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_label, inset, try_label
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.scales import Frame, LogStepScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, SOLID, symbol_of, translucent

_VEIL, _TINT = 0.6, 0.13
_REACH = 0.2
"""The longest arrow spans this share of the view."""
_MAX_ARROWS = 6
_GUIDE = re.compile("guide=" + ",".join(3 * [r"(-?\d+(?:\.\d+)?)"]))


def draw_feasible_region(layer: Layer, setup: Setup) -> None:
    """Tint the feasible region, outline it, and fade the contours outside it."""
    feasible, plane = setup.feasible, required(setup.plane)
    if feasible is None:
        return
    x, y = layer.frame.x, layer.frame.y
    # A margin keeps the box's own sides, which are no constraints, out of sight.
    box = Box(x.low - x.span / 9, x.high + x.span / 9, y.low - y.span / 9, y.high + y.span / 9)
    inner, outer = _closed(feasible_polygon(feasible.region, plane, box)), _closed(corners_of(box))
    if not plane.is_slice:  # where projected paths lie outside it too
        outside = np.vstack([outer, inner[::-1], outer[:1]])
        layer.area(outside[:, 0], outside[:, 1], layer.backing(_VEIL))
    if len(inner):
        layer.area(inner[:, 0], inner[:, 1], translucent(layer.look.accent, _TINT))
        layer.line(inner[:, 0], inner[:, 1], layer.look.muted, 1.4)


def draw_guides(layer: Layer, switches: frozenset[str]) -> None:
    """Draw a line through a marked point for each switch `guide=X,Y,DEGREES`."""
    for guide in filter(None, map(_GUIDE.fullmatch, switches)):
        x, y, degrees = map(float, guide.groups())
        ends = np.array([-9, 9]) * layer.frame.x.span * np.exp(1j * np.radians(degrees))
        layer.line(x + ends.real, y + ends.imag, layer.look.caution, 1.8)
        layer.marker(x, y, layer.look.paper, 4, edge=layer.look.caution)
        draw_label(layer, f"({number(x)}, {number(y)})", x, y, layer.look.caution)


def draw_multipliers(layer: Layer, setup: Setup) -> None:
    """Draw ∇f at x*, and each active constraint's normal times its multiplier. They sum to 0."""
    feasible, reference, look = setup.feasible, setup.reference, layer.look
    if feasible is None or reference is None or required(setup.plane).is_slice:
        return
    x, active = reference.x, setup.active[:_MAX_ARROWS]
    if not active:
        return
    normals = np.array([each.constraint.normal(len(x)) for each in active])
    forces = normals * np.nan_to_num([[each.multiplier] for each in active])
    factor, total = _factor(layer.frame, x, np.vstack([forces, -forces.sum(axis=0)])), forces.sum(0)
    if (forces.any(axis=1)).sum() > 1:
        layer.segments((x + factor * forces).T, x + factor * total, look.muted, style=DOTTED)
        layer.segments(x, x + factor * total, look.muted, style=DOTTED)
    for each, normal, force in zip(active, normals, forces, strict=True):
        if force.any():
            tip = x + factor * force
            layer.arrow(x, tip, look.caution)
        else:
            tip = x + _factor(layer.frame, x, normal[None]) / 2 * normal
            layer.segments(x, tip, look.caution, 1.2, DASHED)
        words = f"{each.constraint.text}:  μ = {number(each.multiplier, 4)}"
        _label_beyond(layer, words, x, tip, look.caution)
    if total.any():
        layer.arrow(x, x - factor * total, look.ink)
        _label_beyond(layer, "∇f", x, x - factor * total, look.ink)
    for across, up in free_minimum(setup):
        layer.marker(across, up, look.paper, 4, edge=look.ink)
        draw_label(layer, tr("no constraints"), across, up)


def draw_projection(layer: Layer, entry: Entry, step: int) -> None:
    """Draw a step that leaves the feasible region, and the projection that brings it back."""
    trace, setup = entry.trace, entry.trace.setup
    if setup.feasible is None or required(setup.plane).is_slice or step >= trace.steps:
        return
    outside = trace.solver.at_step(step).gradient_step(setup.problem.objective, trace.state(step))
    if outside is None or setup.feasible.region.contains(outside):
        return
    colour = layer.look.colour(entry.run.colour)
    layer.segments(trace.path[step], outside, colour, 1.4, DASHED)
    layer.segments(outside, trace.path[step + 1], colour, 1.4, DOTTED)
    layer.marker(outside[0], outside[1], layer.look.paper, 3.5, edge=colour)


def _closed(corners: Array) -> Array:
    return np.vstack([corners, corners[:1]])


def _factor(frame: Frame, x: Array, arrows: Array) -> float:
    """Return the one factor at which arrows from x are easy to see, and if possible in view."""
    spans, lows = np.array([frame.x.span, frame.y.span]), np.array([frame.x.low, frame.y.low])
    factor = _REACH / (float(norms(arrows / spans).max()) or 1.0)
    for share in (1, 0.8, 0.6):
        tips = (x + share * factor * arrows - lows) / spans
        if (np.abs(tips - 0.5) < 0.48).all():
            return share * factor
    return 0.45 * factor


def _label_beyond(layer: Layer, words: str, tail: Array, tip: Array, colour: str) -> None:
    """Put text past an arrow's tip, where the arrow does not cross it, or else beside the tip."""
    start, end = layer.frame.place(*tail), layer.frame.place(*tip)
    heading = (end - start) / (norm(end - start) or 1.0)
    half = np.array([layer.text_width(words) / 2 + 5, 10 * layer.look.scale])
    centre = end + half * np.clip(2 * heading, -1, 1)
    if not try_label(layer, words, centre, QSizeF(*(2 * half)), colour):
        draw_label(layer, words, tip[0], tip[1], colour)
    # Later labels keep clear of the arrow.
    layer.labelled += [QRectF(x - 1, y - 1, 2, 2) for x, y in np.linspace(start, end, 12)[2:]]


def draw_penalty_ball(layer: Layer, found: BallAndContour | None) -> None:
    """Draw the penalty's level set, the contour that touches it, and f's own minimum."""
    if found is None:
        return
    look, (xs, ys) = layer.look, found.ball.T
    layer.area(xs, ys, translucent(look.caution, 0.14))
    layer.line(xs, ys, look.caution, 1.8)
    for line in found.contour:
        layer.line(line[:, 0], line[:, 1], look.ink, 1.5, DASHED)
    if found.unpenalised is not None:
        x, y = found.unpenalised
        layer.marker(x, y, look.paper, 4, edge=look.ink)
        draw_label(layer, tr("no penalty"), x, y)
        (column, row), reach = layer.frame.place(x, y), 6 * look.scale
        layer.labelled.append(QRectF(column - reach, row - reach, 2 * reach, 2 * reach))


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
