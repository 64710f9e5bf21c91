"""Plots f along the line of one step, with the trials of its line search."""

from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.running.results import Entry
from descent_lab.core.solvers.base import SearchedLine
from descent_lab.gui.plotting.annotations import inset
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.markers import symbol_of
from descent_lab.gui.plotting.scales import LogStepScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED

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
