"""Draws the straight decision boundaries of a logistic regression."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.runs import gliding_x, styled_runs
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.style.look import mix


class Boundaries:
    """The log odds are linear over a plot, so those at its corners place every boundary."""

    def __init__(self, layer: Layer, view_state: ViewState, pair: tuple[int, int]) -> None:
        self._layer, self._view_state = layer, view_state
        self._classifier = required(view_state.problem.classifier)
        (left, right), (bottom, top) = layer.frame.x.spaced(2), layer.frame.y.spaced(2)
        self._corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
        self._features = self._classifier.completed(pair, self._corners)

    def tint_sides(self, tints: Sequence[QColor]) -> None:
        """Tint each side of the selected run's boundary by its class, paler where unsure."""
        entry, start = self._view_state.selected, self._view_state.result.setup.start
        x, sure = gliding_x(self._view_state, entry) if entry else start, np.log(9)
        pale = [mix(self._layer.look.paper, tint.name(), 0.4) for tint in tints]
        self._layer.area(self._corners[:, 0], self._corners[:, 1], tints[0])
        for level, tint in zip((-sure, 0, sure), (*pale, tints[1]), strict=True):
            if len(side := self._cut(x, level)[0]):
                self._layer.area(side[:, 0], side[:, 1], tint)

    def draw_lines(self) -> list[Key]:
        """Draw each run's boundary with the exact one dashed on top, and return that one's key."""
        layer, reference = self._layer, self._view_state.result.setup.reference
        for run in styled_runs(self._view_state, layer.look):
            _, ends = self._cut(gliding_x(self._view_state, run.entry))
            layer.line(ends[:, 0], ends[:, 1], run.colour, run.width + 0.4)
        if reference is None:
            return []
        _, ends = self._cut(reference.x)
        layer.line(ends[:, 0], ends[:, 1], layer.look.ink, 1.4, DASHED)
        return [Key(tr("exact boundary"), layer.look.ink, style=DASHED)]

    @np.errstate(all="ignore")
    def _cut(self, x: Array, level: float = 0) -> tuple[Array, Array]:
        """Return the polygon in which the log odds exceed a level, and its edge's two ends."""
        odds, side, ends = self._classifier.log_odds(x, self._features) - level, [], []
        for this, following in ((0, 1), (1, 2), (2, 3), (3, 0)):
            corner = self._corners[this]
            if odds[this] > 0:
                side.append(corner)
            if (odds[this] > 0) != (odds[following] > 0):
                share = odds[this] / (odds[this] - odds[following])
                ends.append(corner + share * (self._corners[following] - corner))
                side.append(ends[-1])
        return np.reshape(side, (-1, 2)), np.reshape(ends, (-1, 2))
