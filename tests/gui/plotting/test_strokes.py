import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QImage, QPainter

from descent_lab.gui.plotting import strokes


def test_joined_segments_keep_their_gaps(qapp):
    """pyqtgraph documents `connect` as joining a point to the one before. It joins the next."""
    image = QImage(100, 40, QImage.Format.Format_RGB32)
    image.fill("white")
    ends = np.array([[(10, 20), (30, 20)], [(30, 20), (40, 20)], [(60, 20), (90, 20)]], float)
    with QPainter(image) as painter:
        painter.strokePath(pg.arrayToQPath(*strokes.joined(ends)), strokes.pen_of("black", 4))
    inked = [image.pixelColor(x, 20).name() == "#000000" for x in (20, 35, 50, 75)]
    assert inked == [True, True, False, True]


def test_a_long_zigzag_keeps_every_stretch_that_shows():
    steps = np.arange(1000)
    points = np.column_stack([500.0 * (steps % 2), steps / 50])
    segments = np.stack([points[:-1], points[1:]], axis=1)
    kept = strokes.without_retracing(segments)
    assert len(kept) < 100
    assert np.abs(segments[:, None] - kept).max(axis=(2, 3)).min(axis=1).max() <= 1
