"""What plots of measurements need: error bars, bands, and a logarithmic axis that has a zero."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, trn
from descent_lab.gui.plotting.images import MAX_POINTS
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.scales import BrokenLogScale
from descent_lab.gui.plotting.strokes import Colour, translucent
from descent_lab.gui.style.look import mix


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


_CAPPED = 60


def draw_error_bars(layer: Layer, xs: Array, ys: Array, sizes: Array, across: bool = False) -> None:
    """Draw ± each size, upright unless `across`, for as many points as can be told apart."""
    if len(xs) > MAX_POINTS:
        return
    dx, dy = (sizes, 0) if across else (0, sizes)
    tails, tips = (xs - dx, ys - dy), (xs + dx, ys + dy)
    layer.segments(tails, tips, layer.look.muted, 1.2)
    if len(xs) <= _CAPPED:
        ends = np.vstack([layer.frame.place(*tails), layer.frame.place(*tips)])
        half = 3 * layer.look.scale * np.array((0, 1) if across else (1, 0))
        with layer.in_pixels():
            layer.segments((ends - half).T, (ends + half).T, layer.look.muted, 1.2)


def draw_band(layer: Layer, xs: Array, lows: Array, highs: Array) -> Key:
    """Shade a confidence band, and return its key for a legend."""
    layer.area(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]], translucent(layer.look.ink, 0.12))
    return Key(tr("95 % band"), mix(layer.look.paper, layer.look.ink, 0.2), "s")
