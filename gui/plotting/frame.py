"""Relates a plot's values to its pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting.scales import Scale


@dataclass(frozen=True)
class Frame:
    """A frame is the rectangle that holds the data, with the scales along its sides."""

    rect: QRectF
    x: Scale
    y: Scale
    footroom: float = 0
    """The height of a band at the bottom that is kept for labels."""

    def across(self, values: Any) -> Any:
        """Return the pixel columns of some values of x."""
        return self.rect.left() + self.x.fraction(values) * self.rect.width()

    def up(self, values: Any) -> Any:
        """Return the pixel rows of some values of y. On a log scale, zero lies on the floor."""
        fraction = self.y.fraction(values)
        if isinstance(fraction, np.ndarray):
            fraction[fraction == -np.inf] = self._floor
        elif fraction == -np.inf:
            fraction = self._floor
        return self.rect.bottom() - fraction * self.rect.height()

    @property
    def _floor(self) -> float:
        return max(self.footroom, 3) / self.rect.height()

    def place(self, xs: Any, ys: Any) -> Array:
        """Return the pixels of some points, with their two coordinates on the last axis."""
        across, up = self.across(np.asarray(xs, float)), self.up(np.asarray(ys, float))
        pixels = np.empty((*np.broadcast(across, up).shape, 2))
        pixels[..., 0], pixels[..., 1] = across, up
        return pixels

    def holds(self, pixels: Array) -> Any:
        """Tell for each point whether it is in view. One that is not a number is not."""
        rect, x, y = self.rect, pixels[..., 0], pixels[..., 1]
        is_across = (rect.left() - 1 <= x) & (x <= rect.right() + 1)
        return is_across & (rect.top() - 1 <= y) & (y <= rect.bottom() + 1)

    def round_values_at(self, where: QPointF) -> tuple[float, float]:
        """Return the values under a point, kept in view, to no more digits than a pixel has."""
        rect = self.rect
        return (
            self.x.round_value((where.x() - rect.left()) / rect.width(), rect.width()),
            self.y.round_value((rect.bottom() - where.y()) / rect.height(), rect.height()),
        )


class PixelFrame(Frame):
    """Its values are the pixels themselves, with y running down."""

    def __init__(self, rect: QRectF) -> None:
        super().__init__(rect, Scale(rect.left(), rect.right()), Scale(rect.bottom(), rect.top()))

    @override
    def across(self, values: Any) -> Any:
        return values

    @override
    def up(self, values: Any) -> Any:
        return values
