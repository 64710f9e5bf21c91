"""Maps values to fractions of an axis and to pixels, and chooses the ticks.

Qt's transforms and pyqtgraph's log mode fail at zero and near 10^±300, where converging and
diverging runs end up. So values pass through a `Scale`, and only fractions and pixels reach Qt.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.notation import number

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_HUGE = 1e304

Tick = tuple[float, str]


@dataclass(frozen=True)
class Scale:
    """A scale is the stretch of values that an axis shows. This one is linear.

    `low` and `high` are warped: on a logarithmic scale they are exponents.
    """

    low: float = 0.0
    high: float = 1.0
    label: str = ""
    whole: bool = False
    unit: float = 1.0
    """Ticks count in multiples of this, such as the steps in an epoch."""
    suffix: str = ""
    least_size: ClassVar[float] = 0.0
    """Warped values are no more precise than a number of this size."""

    @staticmethod
    def warp(values: Any) -> Any:
        """Return the numbers that are evenly spaced along the axis."""
        return values

    @staticmethod
    def unwarp(warped: Any) -> Any:
        """Return the values that `warp` turns into these numbers."""
        return warped

    @classmethod
    def around(cls, values: Iterable[float], pad: float = 0.06, **details: Any) -> Self:
        """Return the scale that shows all of these values that have a place on it."""
        warped = cls.warp(np.fromiter(values, float))
        warped = np.clip(warped[np.isfinite(warped)], -_HUGE, _HUGE)
        low, high = (float(warped.min()), float(warped.max())) if len(warped) else (0.0, 1.0)
        size = max(abs(high), cls.least_size)
        if high - low <= max(1e-13 * size, 1e-305):
            margin = 0.1 * size if size > 1e-300 else 1.0
            return cls(low - margin if pad else low, high + margin, **details)
        return cls(low - pad * (high - low), high + pad * (high - low), **details)

    @property
    def span(self) -> float:
        return self.high - self.low

    def is_like(self, other: "Scale") -> bool:
        """Tell whether the other scale measures the same thing in the same way."""
        return (type(self), self.label, self.unit) == (type(other), other.label, other.unit)

    def part(self, start: float, end: float) -> Self:
        """Return the stretch between two fractions of this scale."""
        low, high = self.low + start * self.span, self.low + end * self.span
        return replace(self, low=low, high=max(high, low + 4 * math.ulp(low)))

    def fraction(self, values: Any) -> Any:
        """Return how far along the values lie, from 0 at the low end to 1 at the high end."""
        return (self.warp(values) - self.low) / self.span

    def value(self, fraction: float) -> float:
        """Return the value that lies so far along."""
        return float(self.unwarp(self.low + fraction * self.span))

    def spaced(self, count: int) -> Any:
        """Return values that are evenly spaced along the axis, from end to end."""
        return self.unwarp(np.linspace(self.low, self.high, count))

    def round_value(self, fraction: float, pixels: float) -> float:
        """Return the value so far along, to no more digits than an axis of so many pixels has."""
        fraction = min(max(fraction, 0), 1)
        value = self.value(fraction)
        pixel = abs(self.value(fraction + 1 / pixels) - value)
        return round(value, -math.floor(math.log10(pixel))) if pixel else value

    def ticks(self, most: int) -> list[Tick]:
        """Return round values with their labels, about `most` of them or fewer."""
        low, high = self.value(0) / self.unit, self.value(1) / self.unit
        rough = (high - low) / max(most, 1)
        if not 1e-306 < rough < math.inf:
            return []
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * nice for nice in (1, 2, 5, 10) if power * nice >= rough)
        step = max(step, 1.0) if self.whole else step
        digits = 1 + int(math.log10(max(abs(low), abs(high), step))) - math.floor(math.log10(step))
        counts = range(math.ceil(low / step), math.floor(high / step) + 1)
        return [(n * step * self.unit, self._text(n * step, digits)) for n in counts]

    def _text(self, value: float, digits: int) -> str:
        if self.whole and abs(value) >= 1e4 and digits <= 3:
            return f"{value / 1e6:g}M" if abs(value) >= 1e6 else f"{value / 1e3:g}k"
        return number(value, min(max(digits + 1, 5), 16)) + self.suffix


class LogScale(Scale):
    """A logarithmic scale puts zero at minus infinity, and a frame draws that on its floor."""

    least_size = 1.0

    @staticmethod
    @override
    def warp(values: Any) -> Any:
        if isinstance(values, float) and values >= 0:  # every frame asks this of single values
            return math.log10(values) if values else -math.inf
        return np.log10(np.maximum(values, 0.0))

    @staticmethod
    @override
    def unwarp(warped: Any) -> Any:
        return 10.0 ** np.clip(warped, -320, 307)

    @override
    def ticks(self, most: int) -> list[Tick]:
        decades = range(math.floor(max(self.low, -320)), math.ceil(min(self.high, 307)) + 1)
        if self.span < 0.7:
            return super().ticks(most)
        has_room = self.span < min(2.5, (most + 1) / 3) or self.span < 1.3
        if has_room or self.span < 2.5:  # whole decades might leave one number alone
            nices = (1, 2, 5) if has_room else (1, 3)
            values = (nice * 10.0**decade for decade in decades for nice in nices)
            return [(value, number(value)) for value in values if 0 <= self.fraction(value) <= 1]
        rough = self.span / max(most, 1)
        every = next((n for n in (1, 2, 3, 4, 5, 10, 20, 50, 100) if n >= rough), 200)
        shown = (d for d in decades if d % every == 0 and self.low <= d <= self.high)
        return [(10.0**decade, _power_of_ten(decade)) for decade in shown]


@dataclass(frozen=True)
class BrokenLogScale(LogScale):
    """A logarithmic scale for measurements, with a place for zero, as for a control, past a gap."""

    zero: float = -math.inf
    """The exponent at which zero is drawn, if any value is zero."""
    resumes: float = -math.inf
    """The exponent at which the gap ends."""

    @classmethod
    def of(cls, values: Any, pad: float, label: str) -> Self:
        """Return the scale that shows all of these values but the negative ones."""
        scale = cls.around(values[values > 0], pad, label=label)
        if not (values == 0).any():
            return scale
        low, span = scale.low, scale.span
        return replace(scale, low=low - 0.14 * span, zero=low - 0.09 * span, resumes=low)

    @override
    def fraction(self, values: Any) -> Any:
        # What is negative lies far out of view, so that error bars and bands run off the edge.
        outside = self.low - 1e3 * self.span
        unplaced = np.where(np.equal(values, 0), max(self.zero, outside), outside)
        warped = np.where(np.less_equal(values, 0), unplaced, self.warp(values))
        return (warped - self.low) / self.span

    @override
    def ticks(self, most: int) -> list[Tick]:
        ticks = super().ticks(most)
        if self.zero < self.low:
            return ticks
        return [(0, "0"), *(tick for tick in ticks if self.warp(tick[0]) > self.resumes)]


class FractionScale(Scale):
    """Logarithmic in the distance to 1, which suits a momentum."""

    @staticmethod
    @override
    def warp(values: Any) -> Any:
        return -LogScale.warp(1 - values)

    @staticmethod
    @override
    def unwarp(warped: Any) -> Any:
        return 1 - LogScale.unwarp(-warped)

    @override
    def ticks(self, most: int) -> list[Tick]:
        rests = LogScale(-self.high, -self.low).ticks(most)
        return [(1 - rest, number(1 - rest, 10)) for rest, _ in rests]


class LogStepScale(Scale):
    """Logarithmic in k + 1, so that the start has a place on it."""

    @staticmethod
    @override
    def warp(values: Any) -> Any:
        return np.log10(np.maximum(values + 1.0, 0.0))

    @staticmethod
    @override
    def unwarp(warped: Any) -> Any:
        return LogScale.unwarp(warped) - 1

    @override
    def ticks(self, most: int) -> list[Tick]:
        if self.span < 1.1:
            return super().ticks(most)
        every = math.ceil(self.span / max(most, 1))
        counts = (0, *(10**decade for decade in range(0, 9, every)))
        ticks = ((count * self.unit, self._text(count, 1)) for count in counts)
        return [tick for tick in ticks if 0 <= self.fraction(tick[0]) <= 1]


def _power_of_ten(exponent: int) -> str:
    return {0: "1", 1: "10"}.get(exponent, "10" + str(exponent).translate(_RAISED))


def equalised(x: Scale, y: Scale, width: float, height: float) -> tuple[Scale, Scale]:
    """Widen one of the scales so that a unit is as long on both."""
    ratio = (x.span / width) / (y.span / height)
    if ratio > 1:
        return x, y.part(0.5 - ratio / 2, 0.5 + ratio / 2)
    return x.part(0.5 - 0.5 / ratio, 0.5 + 0.5 / ratio), y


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
