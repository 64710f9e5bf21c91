"""Above the plots: the notes on what to watch, and on a projector the title and the legend."""

import html

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from descent_lab.core.experiment import examples
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.legend import Legend
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import column, holding, label, row, say, tool, tooltip

_MAX_NOTES, _MAX_TITLE = 600, 36


class LegendBar(Follower):
    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _legend(self) -> Legend:
        return Legend.of(self.view_state.result, self.view_state.look, self.width(), settings=False)

    def follow_result(self) -> None:
        self.setFixedHeight(round(self._legend().height))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.follow_result()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._legend().draw(painter, QRectF(self.rect()))


class Headline(QWidget):
    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._view_state = view_state = documents.session.view_state
        self._wants_notes = {False: True, True: False}
        """At a desk and on a projector, where the lecturer says them aloud."""
        self.title, self.notes = label(role="title"), label(wrap=True)
        self.legend, self._lesson = LegendBar(view_state), label(role="muted")
        self._offer = tool("Notes", "Show or hide the notes (H)", self.toggle_notes, "link")
        back = tool("‹", "The lesson before (P)", lambda: documents.turn_by(-1), "link")
        self.next = tool("›", "The next lesson (N)", lambda: documents.turn_by(1), "link")
        self._turner = holding(row(back, self._lesson, self.next, spacing=0))
        self._banner = holding(row(self.title, self.legend, self._offer, spacing=24))
        line = row(column(self._banner, self.notes, spacing=2), self._turner, spacing=12)
        line.setStretch(0, 1)
        line.setContentsMargins(0, 2, 0, 2)
        self.setLayout(line)
        line.setAlignment(self._turner, Qt.AlignmentFlag.AlignTop)
        self.notes.setTextFormat(Qt.TextFormat.RichText)
        view_state.changed.connect(self._refresh)
        self._refresh()

    def toggle_notes(self) -> None:
        self._wants_notes[self._view_state.look.is_projected] ^= True
        self._refresh()

    def _refresh(self) -> None:
        experiment, look = self._view_state.result.experiment, self._view_state.look
        is_wanted = self._wants_notes[look.is_projected]
        notes = html.escape(_shortened(experiment.notes, _MAX_NOTES))
        say(self.notes, notes.replace(" Try: ", " <b>Try:</b> ") * is_wanted)
        self.notes.setToolTip(tooltip(experiment.notes))
        self.title.setText(_shortened(experiment.title, _MAX_TITLE))
        self._offer.setVisible(bool(experiment.notes))
        self._banner.setVisible(look.is_projected)
        name, lessons = experiment.example, examples.LESSONS
        self._turner.setVisible(name in lessons)
        if name in lessons:
            self._lesson.setText(f"{lessons.index(name) + 1} of {len(lessons)}")
        self.setVisible(look.is_projected or bool(self.notes.text()))


def _shortened(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"
