"""The base class of all plots, which follows the view state and the mouse."""

from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import Handle, draw_message
from descent_lab.gui.plotting.chart import Chart
from descent_lab.gui.plotting.images import COLOUR_BAR_WIDTH
from descent_lab.gui.plotting.items import CachedPicture, PlotText, paint_scene
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.plotting.scales import Frame, LogScale, PixelFrame, Scale, equalised
from descent_lab.gui.style.look import Look

_UNZOOMED = [[0, 1], [0, 1]]
_FOOTROOM = 16
_MANY_STEPS = 5000
"""With more, to redraw all the plots at once would hold up the window, so they take turns."""
_REST = 250
"""A plot is put into words once it has not been painted for so many milliseconds."""
_MOST_FACTS = 40
_PANS = {
    Qt.Key.Key_Left: (-0.1, 0),
    Qt.Key.Key_Right: (0.1, 0),
    Qt.Key.Key_Up: (0, 0.1),
    Qt.Key.Key_Down: (0, -0.1),
}
Scales = tuple[Scale, Scale]
T = TypeVar("T")


class Plot(Chart):
    """A plot is a function of the view state, which draws alike on the screen and into files.

    A subclass gives its scales, what stands still, and what moves with the step. Nothing is worked
    out before it is painted, so a hidden plot costs nothing.

        class SizePlot(Plot):
            def scales(self):
                return Scale(0, self.view_state.steps, "step k"), LogScale(-3, 3, "‖x‖")

            def draw_still(self, layer):
                layer.horizontal(1, layer.look.muted, style=DASHED)

            def draw_moving(self, layer):
                step = self.view_state.step
                for run in styled_runs(self.view_state, layer.look):
                    run.draw_head(layer, step, norm(run.trace.state(step).x))
    """

    zoomed = Signal()
    has_axes = True
    has_grid = True
    follows_step = True
    glides = True
    """Whether it changes between two steps, or under the pointer. If not, a frame costs less."""
    shows_iterates = False
    """Whether it draws the runs' states, and so waits where the worker has to replay them."""

    def __init__(self, view_state: ViewState, description: str) -> None:
        super().__init__()
        self.view_state = view_state
        self.pointer: QPointF | None = None
        self._revision = 0
        self._home: Scales | None = None
        """The scales that the view box counts in fractions of."""
        self._latest: Scales | None = None
        self._gesture: object = None
        self._is_held = False
        self.is_exporting = False
        """Whether it is drawing into a file, where nothing may be left for later."""
        self.labels = ("", "")
        """The user's own names for its axes, in a file."""
        self.crowded_keys: list[Key] = []
        """Those of its legend, if that covered data when it was last drawn."""
        self.is_legend_outside = False
        self.box.sigRangeChanged.connect(self._on_zoom)
        self._resting = QTimer(self, singleShot=True, interval=_REST)
        self._resting.timeout.connect(self._describe)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setAccessibleName(description)
        self.setMinimumSize(120, 60)
        view_state.changed.connect(self.refresh)
        if self.follows_step:
            view_state.moved.connect(self._on_move)
            view_state.replay.advanced.connect(self._on_move)

    def scales(self) -> Scales | None:
        """Return the unzoomed scales of x and y, or None for a diagram that is drawn in pixels."""
        return None

    def is_to_scale(self) -> bool:
        """Tell whether a unit is as long on both axes."""
        return False

    def has_footroom(self) -> bool:
        """Tell whether to keep a band under the data, for the labels of its levels."""
        return False

    def has_colour_bar(self) -> bool:
        """Tell whether to keep room at the right for `draw_heat_map`'s colour bar."""
        return False

    def stack(self) -> list["Plot"]:
        """Return the plots, from the top, that it shares its x axis with. Only the last has it."""
        return []

    def placeholder_text(self) -> str:
        """Return why there is nothing to draw, if so. Asking begins any work that is needed."""
        return ""

    def draw_still(self, layer: Layer) -> None:
        """Draw what stays until the view state, the zoom or the size changes."""

    def draw_moving(self, layer: Layer) -> None:
        """Draw what follows the step or the pointer. This runs for every frame."""

    def press(self, frame: Frame, where: QPointF) -> bool:
        """Tell whether a drag from this pixel is for `drag`. Otherwise it pans."""
        return False

    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        """Follow a drag, from its press on. `gesture` makes all its edits one step to undo."""

    def topic(self) -> str:
        """Return what is plotted, for a screen reader."""
        if self.frame and self.frame.x.label and self.frame.y.label:
            return tr("{up} against {across}", up=self.frame.y.label, across=self.frame.x.label)
        return str(self.accessibleName())

    def facts(self) -> list[str]:
        """Return what a screen reader is told of the picture: by default, the words on it."""
        texts = [i for i in (*self.still.items, *self.moving.items) if isinstance(i, PlotText)]
        texts.sort(key=lambda text: (text.y() // 8, text.x()))
        return [text.text() for text in texts]

    @np.errstate(all="ignore")
    def _describe(self) -> None:
        if not self.isVisible():
            return
        words, state = self.placeholder_text(), self.view_state
        if not words and self.frame:
            words, facts = self.topic(), self.facts()
            if self.moving.items:
                words = tr(
                    "{topic}, at step {step:,} of {steps:,}",
                    topic=words,
                    step=state.step,
                    steps=state.steps,
                )
            if facts:
                facts[_MOST_FACTS:] = ["…"] if facts[_MOST_FACTS:] else []
                told = tr("; ").join(facts).rstrip(".。")
                words = tr("{topic}. {facts}.", topic=words, facts=told)
        self.setAccessibleDescription(words)

    @property
    def shown(self) -> Frame | None:
        """Return the frame as it was last painted, for finding what is under the pointer."""
        return self.frame

    @property
    def is_zoomed(self) -> bool:
        return not np.allclose(self.box.viewRange(), _UNZOOMED)

    def reset_zoom(self) -> None:
        self._gesture, self._is_held = None, False  # what was dragged is no longer under the hand
        self.box.setRange(QRectF(0, 0, 1, 1))

    def refresh(self) -> None:
        """Draw everything again when the plot is next painted."""
        self._revision += 1
        self._latest = None
        if not self.isVisible() and self.drawn_for:
            self.forget()
        is_long = self.view_state.steps > _MANY_STEPS or not self.view_state.is_complete
        if is_long and self.drawn_for:
            self.view_state.turns.join(self.viewport())
        else:
            self.viewport().update()

    def follow_step(self) -> None:
        """Ask for the pixels that the step has changed to be painted again."""
        if self.glides or self.moved_to != self.view_state.step:
            self.viewport().update()

    def _on_move(self) -> None:
        if self.isVisible():
            self.follow_step()

    def _on_zoom(self) -> None:
        self.viewport().update()
        self.zoomed.emit()

    def export(
        self, painter: QPainter | None, area: QRectF, look: Look, is_vector: bool = True
    ) -> None:
        """Lay the plot out at any size, and paint it. An animation is quicker if not in vectors."""
        chart = self._chart_for_export()
        self.is_exporting = True
        try:
            self._fill(chart, self.placeholder_text(), area.size(), look, is_vector)
        finally:
            self.is_exporting = False
        if painter:
            chart.scene().prepareForPaint()
            paint_scene(painter, area, chart.scene())

    def _chart_for_export(self) -> Chart:
        """Return a hidden chart, which lasts for the frames of one export."""
        chart: Chart | None = self.findChild(Chart)
        if chart is None:
            chart = Chart(self)
            chart.hide()
            chart.deleteLater()
        return chart

    @np.errstate(all="ignore")
    def _fill(
        self, chart: Chart, message: str, size: QSizeF, look: Look, is_vector: bool = False
    ) -> None:
        """Bring the items of a chart up to date, or have it show a message in their place."""
        about = (self._revision, message, size, look, self.box.viewRange(), is_vector, self.labels)
        if about != chart.drawn_for:
            frame = self._lay_out(chart, size, look, None if message else self._held_scales())
            chart.frame = None if message else frame
            with chart.still.redrawing(frame, look, is_vector) as layer:
                if message:
                    draw_message(layer, message)
                else:
                    if chart.left.isVisible():
                        chart.number_axes(self.has_grid)
                    self.draw_still(layer)
            chart.drawn_for, chart.moved_to = about, None
        if not self.glides and chart.moved_to == self.view_state.step:
            return
        chart.moved_to = self.view_state.step
        for item in chart.still.items:
            if isinstance(item, CachedPicture):
                item.reveal(self.view_state.position)
        with chart.moving.redrawing(chart.still.frame, look, is_vector) as layer:
            if chart.frame:
                self.draw_moving(layer)

    def _held_scales(self) -> Scales | None:
        """Return the scales, which hold still while the user drags, or has zoomed in on them."""
        if self._home is None or not self._is_held:
            self._latest = latest = self._latest or self.scales()
            is_alike = latest and self._home and all(map(Scale.is_like, latest, self._home))
            if not (is_alike and self.is_zoomed):
                self._home = latest
        return self._home

    def _lay_out(self, chart: Chart, size: QSizeF, look: Look, scales: Scales | None) -> Frame:
        if scales is None:
            return PixelFrame(chart.lay_out(size, look, None))
        (x, y), (across, up) = scales, self.box.viewRange()
        if self.is_exporting:
            x, y = (
                replace(s, label=own or s.label) for s, own in zip(scales, self.labels, strict=True)
            )
        if stack := self.stack():
            chart.numbers_x = self is stack[-1]
            held = ((each._held_scales(), each.box.viewRange()[1]) for each in stack)
            chart.aligned = [both[1].part(*shown) for both, shown in held if both]
        numbered = (x.part(*across), y.part(*up)) if self.has_axes else None
        margin = COLOUR_BAR_WIDTH * look.scale if self.has_colour_bar() else 0
        rect = chart.lay_out(size, look, numbered, margin)
        footroom = _FOOTROOM * look.scale if self.has_footroom() else 0
        if self.is_to_scale():
            x, y = equalised(x, y, rect.width(), rect.height())
        elif footroom:
            # On a log scale the floor is zero, and the data must not seem to reach it.
            room = 1.7 * footroom if isinstance(y, LogScale) else footroom
            y = y.part(-room / max(rect.height() - room, room), 1)
        return Frame(rect, x.part(*across), y.part(*up), footroom)

    @override
    def sizeHint(self) -> QSize:
        # With the scene's own size, a plot that was once enlarged would keep the room.
        size: QSize = self.minimumSize()
        return size

    @override
    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, QColor(self.view_state.look.paper))

    @override
    @np.errstate(all="ignore")
    def paintEvent(self, event: QPaintEvent) -> None:
        view_state, size, look = self.view_state, QSizeF(self.size()), self.view_state.look.of_plots
        if self.viewport() not in view_state.turns.waiting:
            message = self.placeholder_text()
            if message or not (self.shows_iterates and view_state.awaits_iterates()):
                self._fill(self, message, size, look)
            elif not self.frame or not self.drawn_for:
                self._fill(self, view_state.replay.placeholder_text, size, look)
            self._resting.start()
        super().paintEvent(event)

    @override
    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self.hasFocus():
            painter.setPen(QPen(QColor(self.view_state.look.accent), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self._describe()
        self.viewport().update()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        pan = _PANS.get(Qt.Key(event.key()))
        if pan and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.box.translateBy(np.ptp(self.box.viewRange(), axis=1) * pan)
        else:
            event.ignore()

    @override
    @np.errstate(all="ignore")
    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        frame, where = self.frame, event.position()
        if is_plain and any(isinstance(item, Handle) for item in self.items(where.toPoint())):
            self._is_held = True
            super().mousePressEvent(event)
        elif is_plain and frame and frame.rect.contains(where) and self.press(frame, where):
            self._gesture, self._is_held = object(), True
            self.drag(frame, where, self._gesture)
        elif event.button() != Qt.MouseButton.RightButton or self.has_axes:
            super().mousePressEvent(event)

    @override
    @np.errstate(all="ignore")
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer = event.position()
        if self._gesture and self.frame:
            self.drag(self.frame, event.position(), self._gesture)
        else:
            super().mouseMoveEvent(event)
        self.viewport().update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._gesture:
            super().mouseReleaseEvent(event)
        if self._is_held:  # or the scales would catch up at some later, unrelated change
            self.refresh()
        self._gesture, self._is_held = None, False

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        super().leaveEvent(event)
        self.viewport().update()


class StudyPlot(Plot, Generic[T]):
    """It draws what a study finds, which its `placeholder_text` asks for. Plots may share one."""

    def __init__(
        self, view_state: ViewState, description: str, study: Study[T] | None = None
    ) -> None:
        super().__init__(view_state, description)
        self.study: Study[T] = study or Study(view_state, self)
        self.study.advanced.connect(self.refresh)

    @property
    def found(self) -> T:
        return required(self.study.value)
