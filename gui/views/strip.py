"""Shows the selected solver's update from k to k + 1, with this step's numbers."""

from PySide6.QtCore import QRectF, Qt, QTextBoundaryFinder, QTimer
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import mix
from descent_lab.gui.style.typeset import Flow
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import tooltip

_LARGEST, _SMALLEST, _WRAPPED = 17, 12, 14
"""Sizes of type, in pixels at a desk."""
_HEADING_HEIGHT, _EQUATIONS_HEIGHT, _MARGIN = 24, 62, 14
_PLAYING_INTERVAL = 70
"""During playback the numbers change at most once in so many milliseconds, to spare the plots."""


class StepStrip(Follower):
    """The strip keeps one height. What does not fit in it is folded away until it is clicked."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.heading, self.equations = "", list[str]()
        self._type_size = _LARGEST
        self._is_unfolded = self._is_cut_short = False
        view_state.replay.advanced.connect(self.follow_step_again)
        self._repainter = QTimer(self, singleShot=True, interval=_PLAYING_INTERVAL)
        self._repainter.timeout.connect(self.update)
        self.setAccessibleName(tr("The current step"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @override
    def follow_result(self) -> None:
        entry = self.view_state.selected
        self._type_size = _LARGEST
        self._make_room(0)
        self.setToolTip(tooltip(str(entry.trace.solver.help)) if entry else "")

    @override
    def follow_step(self) -> None:
        self.heading, self.equations = tr("No solver is running"), []
        if entry := self.view_state.selected:
            step = min(self.view_state.explained_step, entry.trace.steps)
            steps = f"{step:,} → {step + 1:,}" if step < entry.trace.steps else f"{step:,}"
            self.heading = tr("Step {steps}  ·  {solver}", steps=steps, solver=entry.label)
            is_awaited = self.view_state.awaits_replay([entry], ahead=1)
            is_asking = self.view_state.hidden_after == step
            is_slide = self.view_state.look.is_projected or is_asking
            self.equations = ["…"] if is_awaited else explain_step(entry.trace, step, is_slide)
            outcome = entry.trace.outcome
            is_at_end = is_slide and not is_asking and step == entry.trace.steps
            if is_at_end and outcome and outcome.name != "steps":
                self.heading += "  ·  " + tr("stops here: {reason}", reason=outcome.brief)
        if self._is_unfolded:
            self._make_room(max(self._flow().height, self._area().height()))
        if self.view_state.position == self.view_state.step:
            self.update()
        elif not self._repainter.isActive():
            self._repainter.start()

    def _make_room(self, for_equations: float) -> None:
        scale = self.view_state.look.scale
        equations = max(for_equations, _EQUATIONS_HEIGHT * scale)
        self.setFixedHeight(round(_HEADING_HEIGHT * scale + equations))

    def _area(self) -> QRectF:
        top = _HEADING_HEIGHT * self.view_state.look.scale
        return QRectF(self.rect()).adjusted(_MARGIN, top, -_MARGIN, 0)

    def _flow(self) -> Flow:
        """Arrange the equations in type that only ever shrinks in a run, so as not to flicker."""
        area, scale = self._area(), self.view_state.look.scale
        if self._is_unfolded:
            return Flow(self.equations, _WRAPPED * scale, area.width())
        flow = Flow(self.equations, self._type_size * scale, area.width())
        while self._type_size > (_WRAPPED if self.view_state.look.is_projected else _SMALLEST):
            if flow.fits(area) and (self._type_size <= _WRAPPED or not flow.is_wrapped):
                break
            self._type_size -= 1
            flow = Flow(self.equations, self._type_size * scale, area.width())
        # The update itself comes last, so the working before it is what gets folded away.
        while not flow.fits(area) and len(flow.equations) > 1:
            flow = Flow(flow.equations[1:], self._type_size * scale, area.width())
        return flow

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.catch_up()

    def _fold_or_unfold(self) -> None:
        if self._is_cut_short or self._is_unfolded:
            self._is_unfolded = not self._is_unfolded
            self.catch_up()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._fold_or_unfold()
        super().mousePressEvent(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._fold_or_unfold()
        else:
            super().keyPressEvent(event)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        look, flow = self.view_state.look, self._flow()
        self._is_cut_short = flow.equations != self.equations
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(look.accent if self.hasFocus() else look.rule))
            painter.setBrush(mix(look.paper, look.panel, 0.6))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            self._draw_heading(painter)
            painter.setPen(QColor(look.ink))
            flow.draw(painter, self._area())

    def _draw_heading(self, painter: QPainter) -> None:
        look, entry = self.view_state.look, self.view_state.selected
        line = QRectF(self.rect()).adjusted(_MARGIN, 6, -_MARGIN, 0)
        painter.setFont(look.font(13, bold=True))
        painter.setPen(look.legible(look.colour(entry.run.colour) if entry else look.muted))
        heading = painter.drawText(line, Qt.AlignmentFlag.AlignLeft, self.heading)
        if self._is_unfolded:
            aside, colour = tr("Show less"), look.accent
        elif self._is_cut_short:
            aside, colour = tr("Show all"), look.accent
        elif entry and not look.is_projected:
            aside, colour = _first_sentence(str(entry.trace.solver.help)), look.muted
        else:
            return
        painter.setFont(look.font(12))
        painter.setPen(QColor(colour))
        room = line.right() - heading.right() - _MARGIN
        if QFontMetricsF(painter.font()).horizontalAdvance(aside) < room:
            painter.drawText(line, Qt.AlignmentFlag.AlignRight, aside)


def _first_sentence(text: str) -> str:
    finder = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Sentence, text)
    return text[: finder.toNextBoundary()].strip()
