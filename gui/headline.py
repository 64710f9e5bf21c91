"""Above the plots: the notes on what to watch, and on a projector the title and the legend."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from descent_lab.core import examples
from descent_lab.gui.documents import Documents
from descent_lab.gui.plotting.legend import Legend
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets import Caption, column, holding, label, row, say, tool, tooltip

HIDE_NOTES = "hide-notes"
_MOST_SHOWN = 600


class LegendBar(Follower):
    def _legend(self) -> Legend:
        return Legend.of(self.stage.result, self.stage.look, self.width(), settings=False)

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
        self._stage = stage = documents.session.stage
        self.title, self.notes = Caption("title"), label(role="notes", wrap=True)
        self.legend, self._lesson = LegendBar(stage), label(role="muted")
        back = tool("‹", "The lesson before (P)", lambda: documents.turn_by(-1), "link")
        self.next = tool("›", "The next lesson (N)", lambda: documents.turn_by(1), "link")
        self._turner = holding(row(back, self._lesson, self.next, spacing=0))
        words = column(self.title, self.notes, spacing=2)
        line = row(words, self._turner, spacing=12)
        line.setStretch(0, 1)
        self.setLayout(column(line, self.legend, spacing=4, margins=(0, 2, 0, 2)))
        stage.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        experiment, presenting = self._stage.result.experiment, self._stage.look.scale > 1
        notes = "" if self._stage.is_on(HIDE_NOTES) else " ".join(experiment.notes.split())
        say(self.notes, notes[:_MOST_SHOWN] + "…" * (len(notes) > _MOST_SHOWN))
        self.notes.setToolTip(tooltip(experiment.notes))
        self.title.say(experiment.title)
        self.title.setVisible(presenting)
        self.legend.setVisible(presenting)
        name, lessons = examples.name_of(experiment), examples.LESSONS
        self._turner.setVisible(name in lessons)
        if name in lessons:
            self._lesson.setText(f"{lessons.index(name) + 1} of {len(lessons)}")
        self.setVisible(presenting or bool(notes))
