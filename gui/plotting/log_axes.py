"""What measurements need on a logarithmic axis: a break before zero, and a word on what is lost."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import trn
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.scales import BrokenLogScale
from descent_lab.gui.plotting.strokes import Colour


def mark_log_axes(layer: Layer, xs: Array, ys: Array) -> list[Key]:
    """Slash each axis where it is broken, and return a key that counts any points with no place."""
    frame, is_lost, size = layer.frame, np.zeros(len(xs), bool), layer.look.scale
    for scale, values in ((frame.x, xs), (frame.y, ys)):
        if not isinstance(scale, BrokenLogScale):
            continue
        is_lost |= values < 0
        if scale.zero >= scale.low:
            at = frame.place(*[scale.unwarp((scale.zero + 3 * scale.resumes) / 4)] * 2)
            is_across, pair = scale is frame.x, np.array([-2.5, 2.5]) * size
            x = at[0] + pair if is_across else frame.rect.left()
            y = frame.rect.bottom() if is_across else at[1] + pair
            dx, dy = (2 * size, 5 * size) if is_across else (5 * size, 2 * size)
            with layer.in_pixels(frame.rect.adjusted(-8, 0, 0, 8)):
                layer.segments((x - dx, y + dy), (x + dx, y - dy), layer.look.muted, 1.2)
    count = int(is_lost.sum())
    words = trn("{count:,} negative row not shown", "{count:,} negative rows not shown", count)
    return [Key(words, "")] if count else []


def draw_level_at_zero(layer: Layer, value: float, colour: Colour, width: float) -> None:
    """Draw a curve's value at x = 0 as a short stroke, if the axis is broken before it."""
    if isinstance(x := layer.frame.x, BrokenLogScale) and x.zero >= x.low:
        reach = 0.4 * (x.resumes - x.zero)
        layer.line(x.unwarp(x.zero + np.array([-reach, reach])), value, colour, width)
