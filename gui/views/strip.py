"""The selected solver's update from k to k + 1, with this step's numbers."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent

from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.style.look import mix
from descent_lab.gui.style.typeset import draw_flowed, fitting_size
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import tooltip

_LARGEST = 16
_MAX_WORK = 3e7


class StepStrip(Follower):
    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.heading, self.equations = "", list[str]()
        self._size = _LARGEST
        self._study: Study[list[str]] = Study(view_state, self)
        self._study.advanced.connect(self.follow_step)
        self.setAccessibleName("The current step")

    def follow_result(self) -> None:
        entry = self.view_state.selected
        self.setFixedHeight(round(74 * self.view_state.look.scale**0.9))
        self.setToolTip(tooltip(entry.trace.solver.help) if entry else "")

    def follow_step(self) -> None:
        self.heading, self.equations = "No solver is running", []
        if entry := self.view_state.selected:
            step = min(self.view_state.step, entry.trace.steps)
            move = f" → {step + 1:,}" if step < entry.trace.steps else ""
            self.heading = f"Step {step:,}{move}  ·  {entry.label}"
            self.equations = self._explained(entry.trace, step)
        self.update()

    def _explained(self, trace: Trace, step: int) -> list[str]:
        """On the worker, where replaying the steps before it would hold up the window."""
        if step == trace.steps or trace.setup.problem.work * (trace.stride - 1) < _MAX_WORK:
            return explain_step(trace, step)
        return self._study.get((trace, step), lambda _: iter([explain_step(trace, step)])) or ["…"]

    def paintEvent(self, event: QPaintEvent) -> None:
        look, entry = self.view_state.look, self.view_state.selected
        inside = QRectF(self.rect()).adjusted(14, 7, -14, -3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(look.rule))
            painter.setBrush(mix(look.paper, look.panel, 0.6))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.setFont(look.font(13, bold=True))
            painter.setPen(QColor(look.colour(entry.run.colour) if entry else look.muted))
            heading = painter.drawText(inside, Qt.AlignmentFlag.AlignLeft, self.heading)
            if entry and not look.is_projected:
                idea = entry.trace.solver.help.partition(". ")[0] + "."
                if (
                    QFontMetricsF(look.font(12)).horizontalAdvance(idea)
                    < inside.right() - heading.right() - 30
                ):
                    painter.setFont(look.font(12))
                    painter.setPen(QColor(look.muted))
                    painter.drawText(inside, Qt.AlignmentFlag.AlignRight, idea)
            painter.setPen(QColor(look.ink))
            inside.setTop(heading.bottom())
            # It only shrinks while the markers move, so that it does not flicker between sizes.
            largest = self._size if self.view_state.position % 1 else round(_LARGEST * look.scale)
            self._size = fitting_size(self.equations, inside, largest)
            draw_flowed(painter, self.equations, inside, self._size)
