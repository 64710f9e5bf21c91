"""Lets the mouse move, add and remove measurements, and choose the stretch to fit."""

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from typing_extensions import override

from descent_lab.core.sources.edits import Edit
from descent_lab.core.sources.fit_range import FitRange
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import translucent
from descent_lab.gui.views.fit_plot import FitPlot

_MAX_DRAGGED_ROWS = 60
"""Among more, a drag that is meant to pan would too often catch a measurement."""
_REACH, _WOBBLE = 9, 4


class EditableFitPlot(FitPlot):
    ranged = Signal()
    """The drag that `is_ranging` waited for is over."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.is_ranging = False
        """Whether the next drag chooses the stretch to fit."""
        self._stretch: list[float] = []
        self._held_row, self._held_x, self._pressed = 0, 0.0, QPointF()

    @override
    def draw_moving(self, layer: Layer) -> None:
        if self._stretch:
            shade = translucent(layer.look.colour(0), 0.18)
            low, high = layer.frame.y.spaced(2)
            layer.box((self._stretch[0], self._stretch[-1]), (low, high), shade)
        super().draw_moving(layer)

    def is_editable(self) -> bool:
        """Tell whether points can be removed."""
        data = self._fit.data
        is_curve = data.predictor is not None and data.is_editable and data.loss.is_of_residuals
        return is_curve and not self._shows_residuals

    def is_draggable(self) -> bool:
        """Tell whether a drag moves a point, and a double click adds one."""
        return self.is_editable() and len(self._fit.data.b) <= _MAX_DRAGGED_ROWS

    def _point_at(self, frame: Frame, where: QPointF) -> int | None:
        if not self.is_editable():
            return None
        distances = np.hypot(*(frame.place(*self._points()) - (where.x(), where.y())).T)
        nearest = int(distances.argmin())
        is_near = distances[nearest] < _REACH * self.view_state.look.scale
        return nearest if is_near else None

    def _edit(self, edit: Edit, gesture: object = None) -> None:
        experiment = self._session.experiment
        if data := experiment.data:
            self._session.edit(experiment.with_data(data.with_edit(edit)), gesture)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        if self.is_ranging:
            self._stretch, self._pressed = [frame.round_values_at(where)[0]], where
            return True
        if not self.is_draggable() or (point := self._point_at(frame, where)) is None:
            return False
        self._held_row, self._pressed = int(self._fit.data.edit_rows[point]), where
        self._held_x = float(self._points()[0][point])
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        if self._stretch:
            self._stretch[1:] = [frame.round_values_at(where)[0]]
        elif where != self._pressed:  # a mere click must not round the point's values
            x, y = frame.round_values_at(where)
            is_upright = abs(where.x() - self._pressed.x()) < _WOBBLE
            self._edit(Edit(self._held_row, (self._held_x if is_upright else x, y)), gesture)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        stretch, self._stretch = self._stretch, []
        if stretch and abs(event.position().x() - self._pressed.x()) > _REACH:
            self._session.edit(
                self._session.experiment.with_modifier(FitRange((min(stretch), max(stretch))))
            )
            self.ranged.emit()

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_draggable() and self.shown and self.shown.rect.contains(event.position()):
            self._edit(Edit(self._fit.data.next_row, self.shown.round_values_at(event.position())))
        else:
            super().mouseDoubleClickEvent(event)

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.shown and (point := self._point_at(self.shown, QPointF(event.pos()))) is not None:
            self._edit(Edit(int(self._fit.data.edit_rows[point])))
