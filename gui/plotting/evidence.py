"""Draws the evidence for any cause of a stall, as curves or as bars for the unknowns."""

from dataclasses import dataclass

import numpy as np
import shiboken6
from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QImageWriter, QPainter
from typing_extensions import override

from descent_lab.core.diagnosis.verdict import Evidence
from descent_lab.gui.plotting.chart import Chart
from descent_lab.gui.plotting.exporting import paint_scene
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.markers import DOT, SQUARE
from descent_lab.gui.plotting.scales import LogScale, Scale, Tick
from descent_lab.gui.plotting.strokes import DASHED, SOLID
from descent_lab.gui.style.look import LIGHT

_PICTURE = QRectF(0, 0, 560, 280)
_BAND = 0.7
"""The share of an unknown's room that its bars fill."""


@dataclass(frozen=True)
class _NameScale(Scale):
    names: tuple[str, ...] = ()

    @override
    def ticks(self, most: int) -> list[Tick]:
        every = -(-len(self.names) // max(most, 1))
        return [(at, name) for at, name in enumerate(self.names) if self.low < at < self.high][
            ::every
        ]


def evidence_scales(evidence: Evidence) -> tuple[Scale, Scale]:
    """Return scales that hold all of it, with room above for the legend."""
    xs, ys = np.hstack([(curve.x, curve.y) for curve in evidence.curves])
    across = Scale.around(xs, 0.02, label=str(evidence.x_label))
    if names := evidence.names:
        across = _NameScale(-0.6, len(names) - 0.4, str(evidence.x_label), names=names)
        ys = np.append(ys, ys[ys > 0].min(initial=np.inf) / 10 if evidence.is_logarithmic else 0)
    kind = LogScale if evidence.is_logarithmic else Scale
    up = kind.around(ys, label=str(evidence.y_label))
    return across, up.part(0, 1.2) if len(evidence.curves) > 1 else up


def draw_evidence(layer: Layer, evidence: Evidence) -> None:
    """Draw it on those scales. Its colours are no run's."""
    look, curves, keys = layer.look, evidence.curves, []
    colours = [look.ink, look.alarm, look.muted]
    if not evidence.names:
        layer.vertical(0, look.rule)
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
    if len(keys) > 1:
        draw_legend(layer, keys, np.hstack([(curve.x, curve.y) for curve in curves]))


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
