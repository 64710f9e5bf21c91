"""Draws a penalty's ball and the feasible region on the contour plot, with the forces at x*."""

import re

import numpy as np
from PySide6.QtCore import QRectF, QSizeF

from descent_lab.core.analysis.regions import (
    BallAndContour,
    corners_of,
    feasible_polygon,
    free_minimum,
)
from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Entry
from descent_lab.core.running.setup import Setup
from descent_lab.gui.plotting.annotations import draw_label, try_label
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, translucent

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
