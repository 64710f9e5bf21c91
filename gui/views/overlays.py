"""This module explains the selected run's current step on the contour plot."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.analysis import contours
from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import values_of
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import inset
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.markers import symbol_of
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DOTTED, SOLID

OVERLAYS = {
    "gradient-arrow": tr_lazy("Arrow down the gradient"),
    "momentum-arrow": tr_lazy("Arrow along the momentum"),
    "step-arrow": tr_lazy("Arrow for the step taken"),
    "line-inset": tr_lazy("f along the step's line"),
}


def draw_overlays(layer: Layer, view_state: ViewState) -> None:
    """Draw those of `OVERLAYS` that are switched on."""
    entry = view_state.selected
    if entry is None or view_state.step >= entry.trace.steps:
        return
    here, arrows = entry.trace.path[view_state.step], _arrows(layer, view_state, entry)
    for arrow in arrows:
        layer.arrow(here, here + arrow.move, arrow.colour, arrow.width)
    landmarks = np.vstack(contours.landmarks(entry.trace.setup))[:2]
    clear_of = np.vstack([landmarks, *(here + arrow.move for arrow in arrows)]).T
    if view_state.is_on("line-inset"):
        _draw_line_inset(layer, entry, view_state.step, clear_of)
    if arrows:  # labels beside them would hide the short ones
        draw_legend(
            layer, [Key(arrow.words, arrow.colour, style=SOLID) for arrow in arrows], clear_of
        )


class _Arrow(NamedTuple):
    words: str
    move: Array
    colour: str
    width: float


def _arrows(layer: Layer, view_state: ViewState, entry: Entry) -> list[_Arrow]:
    """All are to scale, so that with momentum the other two add up to the step."""
    trace, step, look = entry.trace, view_state.step, layer.look
    here, arrows = trace.path[step], []
    if view_state.is_on("gradient-arrow"):
        factor = _gradient_factor(layer.frame, trace)
        words = "−∇f" if factor == 1 else f"−{number(factor, 3)} ∇f"
        arrows.append(_Arrow(words, -factor * _gradient_in_plane(trace, step), look.ink, 1.6))
    momentum = values_of(trace.solver).get("momentum")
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
    rate = values_of(trace.solver).get("learning_rate", math.nan)
    if 0.02 < rate * share_of_view < 2:
        return float(rate)
    if not 1e-300 < share_of_view < 1e300:
        return 1.0
    return float(10.0 ** math.floor(math.log10(0.9 / share_of_view)))


def _draw_line_inset(layer: Layer, entry: Entry, step: int, clear_of: Array) -> None:
    """Plot f along the line of this step, on which the step ends at 1."""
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
        colour = entry.run.colour
        layer.marker(0, before, look.paper, 3.5, edge=look.ink)
        layer.marker(1, after, look.colour(colour), 5, symbol_of(colour), look.paper)
