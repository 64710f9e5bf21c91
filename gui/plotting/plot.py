"""A plot: a function of the stage that can be zoomed, panned and drawn on any painter."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGraphicsView

from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_message
from descent_lab.gui.plotting.axes import Axis, LogAxis, equalised
from descent_lab.gui.plotting.canvas import Canvas, Layer
from descent_lab.gui.plotting.frame import draw_axes, frame_within
from descent_lab.gui.style.look import Look

_WHOLE = [[0, 1], [0, 1]]
_FOOTROOM = 14
_Layout = tuple[QRectF, Axis, Axis, float]
"""The frame, the axes and the footroom."""


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """Subclasses give the axes, what stands still, and what moves with the step.

    Nothing is worked out before it is painted, so a hidden plot costs nothing. The view box
    counts in fractions of the subclass's axes, so extreme values never reach Qt's transforms.
    """

    zoomed = Signal()
    has_axes = True
    has_grid = True
    follows_step = True

    def __init__(self, view_state: ViewState, description: str) -> None:
        super().__init__(background=None)
        self.view_state = view_state
        self.shown: Canvas | None = None
        """The canvas last painted on the screen, for finding what is under the pointer."""
        self.pointer: QPointF | None = None
        self.revision = 0
        self._home: tuple[Axis, Axis] | None = None
        self._latest: tuple[Axis, Axis] | None = None
        self._laid_out: tuple[object, _Layout] | None = None
        self._layers: dict[str, Layer] = {}
        self._gesture: object = None
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.setRange(QRectF(0, 0, 1, 1))
        self.box.setLimits(minXRange=1e-9, minYRange=1e-9, maxXRange=1e3, maxYRange=1e3)
        self.box.sigRangeChanged.connect(self._on_zoom)
        self.addItem(self.box)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName(description)
        self.setMinimumSize(120, 60)
        view_state.changed.connect(self.refresh)
        if self.follows_step:
            view_state.moved.connect(self.follow_step)

    def axes(self) -> tuple[Axis, Axis]:
        return Axis(), Axis()

    def is_to_scale(self) -> bool:
        """Whether a unit is as long on both axes."""
        return False

    def has_footroom(self) -> bool:
        """Whether to keep a band under the data, for the labels of its levels."""
        return False

    def placeholder_text(self) -> str:
        """Why there is nothing to draw, if there isn't. Asking begins any work that it needs."""
        return ""

    def draw_still(self, canvas: Canvas) -> None: ...

    def draw_labels(self, canvas: Canvas) -> None:
        """These stand still too, and may reach outside the frame."""

    def draw_live(self, canvas: Canvas) -> None: ...

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        """Whether a drag from here is the subclass's, and not a pan."""
        return False

    def drag(self, canvas: Canvas, where: QPointF, gesture: object) -> None: ...

    @property
    def is_zoomed(self) -> bool:
        return not np.allclose(self.box.viewRange(), _WHOLE)

    def reset_zoom(self) -> None:
        self._gesture = None  # what was being dragged is no longer under the hand
        self.box.setRange(QRectF(0, 0, 1, 1))

    def refresh(self) -> None:
        self.revision += 1
        self._latest = None
        if not self.isVisible():
            self._layers.clear()
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def follow_step(self) -> None:
        self.redraw()

    def _on_zoom(self) -> None:
        self.box.updateMatrix()  # it would wait for the scene to be painted, which it never is
        self.redraw()
        self.zoomed.emit()

    @np.errstate(all="ignore")
    def draw(
        self, painter: QPainter, bounds: QRectF, look: Look, layers: dict[str, Layer] | None = None
    ) -> Canvas | None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if placeholder_text := self.placeholder_text():
            draw_message(Canvas.plain(painter, look, bounds), placeholder_text)
            return None
        canvas = Canvas(painter, look, bounds, *self._layout(bounds, look), layers)
        with canvas.within(bounds):
            canvas.layer("still", self.revision, self._draw_backdrop)
            self.draw_live(canvas)
        return canvas

    def _layout(self, bounds: QRectF, look: Look) -> _Layout:
        about = (self.revision, bounds, look, self.box.viewRange())
        if self._laid_out is None or self._laid_out[0] != about:
            self._laid_out = (about, self._lay_out(bounds, look))
        return self._laid_out[1]

    def _lay_out(self, bounds: QRectF, look: Look) -> _Layout:
        # The view holds still under a hand that is dragging in it, or has zoomed these same axes.
        if self._home is None or not self._gesture:
            self._latest = latest = self._latest or self.axes()
            if not (self._home and self.is_zoomed and all(map(Axis.is_like, latest, self._home))):
                self._home = latest
        (x, y), (across, up) = self._home, self.box.viewRange()
        frame = frame_within(bounds, look, x, y.part(*up)) if self.has_axes else bounds
        footroom = _FOOTROOM * look.scale * self.has_footroom()
        if self.is_to_scale():
            x, y = equalised(x, y, frame.width(), frame.height())
        elif footroom:
            # On a log scale the floor is zero, and the data must not seem to reach it.
            room = footroom * (1.7 if isinstance(y, LogAxis) else 1)
            y = y.part(-room / max(frame.height() - room, room), 1)
        return frame, x.part(*across), y.part(*up), footroom

    def _draw_backdrop(self, canvas: Canvas) -> None:
        if self.has_axes:
            draw_axes(canvas, self.has_grid)
        with canvas.within(canvas.frame.adjusted(-1, -1, 1, 1)):
            self.draw_still(canvas)
        self.draw_labels(canvas)

    def sizeHint(self) -> QSize:
        """Not that of the scene, or a plot that was once enlarged would keep the room."""
        size: QSize = self.minimumSize()
        return size

    def paintEvent(self, event: QPaintEvent) -> None:
        bounds = QRectF(self.viewport().rect())
        with QPainter(self.viewport()) as painter:
            painter.fillRect(bounds, QColor(self.view_state.look.paper))
            self.shown = self.draw(painter, bounds, self.view_state.look, self._layers)
        if self.shown and self.box.geometry() != self.shown.frame:
            self.box.setGeometry(self.shown.frame)
            self.box.updateMatrix()

    @np.errstate(all="ignore")
    def mousePressEvent(self, event: QMouseEvent) -> None:
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        canvas, where = self.shown, event.position()
        if plain and canvas and canvas.frame.contains(where) and self.press(canvas, where):
            self._gesture = object()
            self.drag(canvas, where, self._gesture)
        elif event.button() != Qt.MouseButton.RightButton or not self.is_to_scale():
            super().mousePressEvent(event)

    @np.errstate(all="ignore")
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer = event.position()
        if self._gesture and self.shown:
            self.drag(self.shown, event.position(), self._gesture)
        else:
            super().mouseMoveEvent(event)
        self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._gesture = None
        else:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.redraw()
