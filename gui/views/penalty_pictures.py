"""Draws the path of x* under a penalty, and the curves by which λ is chosen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices, norms
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.problem import required
from descent_lab.core.sources.penalty_path import PenaltyPath
from descent_lab.gui.plotting.annotations import draw_label
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.markers import STAR
from descent_lab.gui.plotting.plot import Scales
from descent_lab.gui.plotting.scales import LogScale, Scale
from descent_lab.gui.plotting.strokes import DOTTED

_MAX_LINES, _MAX_NAMED = 60, 12
_MAX_RULED_KNOTS = 30
_ROOM_ABOVE_BEST = 6
"""Coefficients may be this many times those at the least GCV, before they leave the view."""


@dataclass(frozen=True, eq=False)
class PenaltyPicture(ABC):
    """A picture shows one side of a penalty path, with the present λ marked."""

    path: PenaltyPath
    is_against_strength: ClassVar[bool] = True
    """Whether λ runs along its bottom."""

    @abstractmethod
    def scales(self, strength: float) -> Scales:
        """Return scales that hold the path and the present λ."""

    @abstractmethod
    def draw(self, layer: Layer, strength: float) -> None:
        """Draw it, where a λ of 0 means that there is no penalty yet."""

    def why_empty(self) -> str:
        if np.nan_to_num(self.path.sizes).any():
            return ""
        return tr("Every coefficient is zero, whatever λ is.")

    def strength_at(self, frame: Frame, where: QPointF) -> float:
        """Return the λ that a pixel stands for."""
        return frame.round_values_at(where)[0]

    def _across(self, strength: float) -> Scale:
        return LogScale.around([*self.path.strengths[[0, -1]], strength], 0.01, label="λ")

    def _at(self, strength: float, values: Array) -> float:
        """Return the value of a curve at one λ, or NaN beyond its ends."""
        logs = np.log(self.path.strengths)
        return float(np.interp(np.log(strength), logs, values, left=np.nan, right=np.nan))


@dataclass(frozen=True, eq=False)
class Coefficients(PenaltyPicture):
    """Has a line for each penalised coefficient, and a lasso's knots."""

    x: Array | None
    """x* at the present λ."""

    @property
    def _shown(self) -> Indices:
        """The coefficients that are drawn: all, or else those that matter longest."""
        path = self.path
        shares = np.nan_to_num(np.abs(path.solutions) / path.sizes[:, None], posinf=0)
        counted = np.flatnonzero(path.terms.penalised)
        return np.sort(counted[np.argsort(-shares.sum(axis=0)[counted])[:_MAX_LINES]])

    @override
    def scales(self, strength: float) -> Scales:
        path, shown = self.path, self._shown
        heights = path.solutions[:, shown]
        if path.scores and (best := path.least(path.scores.gcv)):
            # On an ill-posed problem the smallest λ would flatten all the rest.
            peaks = np.abs(heights).max(axis=1)
            usual = max(self._at(best, peaks), np.quantile(peaks[peaks > 0], 0.3))
            if peaks.max() > _ROOM_ABOVE_BEST**2 * usual:
                heights = heights[peaks <= _ROOM_ABOVE_BEST * usual]
        present = self.x[shown] if strength and self.x is not None else np.empty(0)
        design = path.terms.smooth.design
        is_standardised = design and design.scaling
        label = tr("standardised coefficient") if is_standardised else tr("coefficient")
        return self._across(strength), Scale.around([0, *heights.ravel(), *present], label=label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        path, look, shown = self.path, layer.look, self._shown
        knots, is_named = [knot.strength for knot in path.knots], len(shown) <= _MAX_NAMED
        if len(knots) <= _MAX_RULED_KNOTS:
            for knot in knots:
                layer.vertical(knot, look.muted, style=DOTTED)
        colours = [look.colour(place) if is_named else look.accent for place in range(len(shown))]
        for index, colour in zip(shown, colours, strict=True):
            layer.line(path.strengths, path.solutions[:, index], colour, 1.8 if is_named else 1)
        layer.horizontal(0, look.muted)
        layer.points(np.array(knots), np.zeros(len(knots)), look.muted, 2.5)
        if strength and self.x is not None:
            layer.points(np.full(len(shown), strength), self.x[shown], look.ink, 6, STAR)
        if is_named:
            for index, colour in zip(shown, colours, strict=True):
                self._name(layer, index, colour)

    def _name(self, layer: Layer, index: int, colour: str) -> None:
        """Label a line at the first of a few places along it that has room."""
        path, labelled = self.path, len(layer.labelled)
        for fraction in np.arange(0.04, 0.9, 0.06):
            strength = layer.frame.x.value(fraction)
            height = self._at(strength, path.solutions[:, index])
            if height:
                draw_label(layer, path.terms.smooth.names[index], strength, height, colour, gap=1)
            if len(layer.labelled) > labelled:
                return


@dataclass(frozen=True, eq=False)
class Score(PenaltyPicture):
    """Has an estimate of the error on new rows against λ, with its least marked."""

    scores: Array
    label: str
    margins: Array | None = None

    @override
    def why_empty(self) -> str:
        return "" if (self.scores > 0).any() else tr("This error is zero or undefined for every λ.")

    @override
    def scales(self, strength: float) -> Scales:
        known = self.scores[self.scores > 0]
        # The greatest λ predicts next to nothing, and far worse than that is of no interest.
        heights = known[known <= 100 * known[-1]]
        scale = LogScale if heights.max() > 10 * heights.min() else Scale
        return self._across(strength), scale.around(heights, 0.12, label=self.label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        strengths, look = self.path.strengths, layer.look
        if self.margins is not None:
            edge = np.r_[self.scores - self.margins, (self.scores + self.margins)[::-1]]
            edge = np.maximum(edge, layer.frame.y.value(0))
            layer.area(np.r_[strengths, strengths[::-1]], edge, look.grid)
        layer.line(strengths, self.scores, look.accent)
        best = required(self.path.least(self.scores))
        words = tr("least at λ = {value}", value=_roughly(best))
        _draw_advice(layer, words, best, self._at(best, self.scores))
        if strength:
            layer.marker(strength, self._at(strength, self.scores), look.ink, 10, STAR)


@dataclass(frozen=True, eq=False)
class LCurve(PenaltyPicture):
    """Has the size of x* against its residual. The corner balances the two."""

    is_against_strength = False

    @property
    def _points(self) -> tuple[Array, Array]:
        sizes = self.path.sizes
        return required(self.path.scores).residual_norms, np.where(sizes > 0, sizes, np.nan)

    @override
    def scales(self, strength: float) -> Scales:
        residuals, sizes = self._points
        label = "‖x‖₁" if self.path.key == "lasso" else "‖x‖"
        return LogScale.around(residuals, label="‖Ax − b‖"), LogScale.around(sizes, label=label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        layer.line(*self._points, layer.look.accent)
        if corner := required(self.path.scores).corner:
            words = tr("corner at λ = {value}", value=_roughly(corner))
            _draw_advice(layer, words, *self._place(corner))
        if strength:
            x, y = self._place(strength)
            layer.marker(x, y, layer.look.ink, 10, STAR)

    @override
    def strength_at(self, frame: Frame, where: QPointF) -> float:
        offsets = frame.place(*self._points) - (where.x(), where.y())
        return float(self.path.strengths[np.nanargmin(norms(offsets))])

    def _place(self, strength: float) -> tuple[float, float]:
        residuals, sizes = self._points
        return self._at(strength, residuals), self._at(strength, sizes)


def _roughly(strength: float) -> str:
    return number(float(f"{strength:.2g}"))


def _draw_advice(layer: Layer, words: str, x: float, y: float) -> None:
    layer.marker(x, y, layer.look.paper, 5, edge=layer.look.accent)
    draw_label(layer, words, x, y)
