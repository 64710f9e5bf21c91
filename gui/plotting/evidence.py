"""Draws the evidence for any cause of a stall, as curves or as bars for the unknowns."""

import math
from dataclasses import dataclass

import numpy as np
import shiboken6
from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QImageWriter, QPainter
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.diagnosis.verdict import Curve, Evidence
from descent_lab.gui.plotting.chart import Chart
from descent_lab.gui.plotting.items import paint_scene
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.scales import Frame, LogScale, Scale, Tick
from descent_lab.gui.plotting.strokes import DASHED, DOT, SOLID, SQUARE
from descent_lab.gui.style.look import LIGHT

_PICTURE = QRectF(0, 0, 560, 280)
_BAND = 0.7
"""The share of an unknown's room that its bars fill."""


@dataclass(frozen=True)
class _NameScale(Scale):
    names: tuple[str, ...] = ()

    @override
    def ticks(self, most: int) -> list[Tick]:
        shown: list[Tick] = [
            each for each in enumerate(self.names) if self.low < each[0] < self.high
        ]
        room = max(most, 1) * (1.4 if max(map(len, self.names)) <= 3 else 1)
        return shown[:: math.ceil(len(self.names) / room)]


def evidence_scales(evidence: Evidence) -> tuple[Scale, Scale]:
    """Return scales that hold all of it, with room above for the legend."""
    xs, ys = np.hstack([(curve.x, curve.y) for curve in evidence.curves])
    across = Scale.around(xs, 0.02, label=str(evidence.x_label))
    if names := evidence.names:
        across = _NameScale(-0.6, len(names) - 0.4, str(evidence.x_label), names=names)
        ys = np.append(ys, ys[ys > 0].min(initial=np.inf) / 10 if evidence.is_logarithmic else 0)
    kind = LogScale if evidence.is_logarithmic else Scale
    up = kind.around(np.minimum(ys, evidence.ceiling), label=str(evidence.y_label))
    return across, up.part(0, 1.2) if len(evidence.curves) > 1 else up


def draw_evidence(layer: Layer, evidence: Evidence) -> None:
    """Draw it on those scales. A section of f passes through x at its origin."""
    look, curves, keys = layer.look, evidence.curves, []
    colours = [look.muted if evidence.names else look.ink, look.alarm, look.accent]
    is_section = not (evidence.names or evidence.is_logarithmic)
    if is_section:
        _shade_undefined(layer, curves[0])
    elif not evidence.is_logarithmic:
        layer.horizontal(0, look.muted)
    for index, curve in enumerate(curves):
        colour, words = colours[index % len(colours)], str(curve.label)
        if evidence.names:
            width, foot = _BAND / len(curves), layer.frame.y.value(0) * evidence.is_logarithmic
            for left, top in zip(curve.x - _BAND / 2 + index * width, curve.y, strict=True):
                if np.isfinite(top):
                    layer.box((left, left + 0.92 * width), (foot, top), colour)
            keys.append(Key(words, colour, SQUARE))
        elif curve.is_dotted:
            layer.points(curve.x, curve.y, colour, 2.5 if len(curve.x) > 5 else 5)
            keys.append(Key(words, colour, DOT))
        else:
            style = DASHED if index else SOLID
            layer.line(curve.x, curve.y, colour, 2, style)
            keys.append(Key(words, colour, style=style))
    if is_section:
        layer.marker(0, 0, look.accent, edge=look.paper)
        keys.append(Key(tr("it stopped here"), look.accent, DOT))
    if len(keys) > 1:
        draw_legend(layer, keys, np.hstack([(curve.x, curve.y) for curve in curves]))


def _shade_undefined(layer: Layer, curve: Curve) -> None:
    """Mark where a section of f ends, on either side."""
    defined, frame = curve.x[np.isfinite(curve.y)], layer.frame
    for end, edge in ((0, defined[:1]), (-1, defined[-1:])):
        if len(edge) and not np.isfinite(curve.y[end]):
            across = edge[0], frame.x.value(-end)
            layer.box(across, (frame.y.value(0), frame.y.value(1)), layer.look.grid)
            layer.text(tr("undefined"), sum(across) / 2, frame.y.value(0.5), layer.look.muted)


@np.errstate(all="ignore")
def evidence_png(evidence: Evidence) -> bytes:
    """Draw it by itself, at twice the size of a notebook's figure."""
    chart, scales, file = Chart(), evidence_scales(evidence), QBuffer()
    frame = Frame(chart.lay_out(_PICTURE.size(), LIGHT, scales), *scales)
    with chart.still.redrawing(frame, LIGHT, is_vector=True) as layer:
        chart.number_axes(has_grid=True)
        draw_evidence(layer, evidence)
    image = QImage(_PICTURE.size().toSize() * 2, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    image.fill(LIGHT.paper)
    with QPainter(image) as painter:
        paint_scene(painter, _PICTURE, chart.scene())
    QImageWriter(file, b"png").write(image)
    shiboken6.delete(chart)
    return bytes(file.data().data())
