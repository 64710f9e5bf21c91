"""Shows the notes above the plots, and on a projector the title and the legend."""

from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.legend import Legend
from descent_lab.gui.style.look import TITLE_SIZE
from descent_lab.gui.views.notes import Notes
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import Caption, column, holding, label, row, tool, with_keys

_GAP = 12


class LegendBar(Follower):
    """The legend bar says which colour is which run, where the sidebar is not there to."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _legend(self) -> Legend:
        return Legend.of(self.view_state.result, self.view_state.look, self.width(), settings=False)

    @override
    def follow_result(self) -> None:
        self.setFixedHeight(round(self._legend().height))
        self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.follow_result()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._legend().draw(painter, QRectF(self.rect()))


class Headline(QWidget):
    """The headline holds the notes and turns the lessons. On a projector it names the runs."""

    outgrown = Signal()

    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._documents = documents
        self._view_state = view_state = documents.session.view_state
        self.title, self.notes = Caption("title"), Notes(view_state)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setWidget(self.notes)
        self.legend, self._lesson = LegendBar(view_state), label(role="muted")
        turn = documents.turn_by
        back = tool("‹", with_keys(tr("The lesson before"), "P"), partial(turn, -1), "link")
        self.next = tool("›", with_keys(tr("The next lesson"), "N"), partial(turn, 1), "link")
        self._turner = holding(row(back, self._lesson, self.next, spacing=0))
        words = column(row(self.title, self.legend, spacing=24), self.scroller, spacing=2)
        line = row(words, self._turner, spacing=_GAP, growing=[words])
        line.setAlignment(self._turner, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)
        self.legend.hide()
        view_state.changed.connect(self._refresh)
        documents.placed.connect(self._refresh)
        documents.placed.connect(self._show_place)
        self._refresh()
        self._show_place()

    def notes_height(self, room: int, width: int) -> int:
        """Return the height that the notes add, at this width. They scroll to keep to `room`."""
        if not self._turner.isHidden():
            width -= self._turner.sizeHint().width() + _GAP
        two_lines = round(2.6 * self.fontMetrics().height())
        shared = self._shared_height()
        height = min(self.notes.heightForWidth(width), max(room + shared, two_lines))
        return max(height - shared, 0)

    def height_without_notes(self) -> int:
        """Return the height of the title's line, which lessons and projectors have."""
        if not self._view_state.look.is_projected:
            return self._shared_height()
        return max(self.title.minimumSizeHint().height(), self.legend.minimumHeight())

    def _shared_height(self) -> int:
        """Return the height of the line that a lesson's notes take from its title, at a desk."""
        if self._view_state.look.is_projected or self._turner.isHidden():
            return 0
        return self._turner.sizeHint().height()

    def show_notes(self, added_height: int | None) -> None:
        """Give the notes their height, or with None fold them and show a lesson's title."""
        is_projected, is_lesson = self._view_state.look.is_projected, not self._turner.isHidden()
        if added_height is not None:
            self.scroller.setFixedHeight(added_height + self._shared_height())
        self.title.setVisible(is_projected or (is_lesson and added_height is None))
        self.setVisible(is_projected or is_lesson or added_height is not None)

    def _refresh(self) -> None:
        experiment, look = self._view_state.result.experiment, self._view_state.look
        self.notes.set_text(experiment.shown_notes)
        title, path = experiment.shown_title, self._documents.session.document.path
        files = experiment.data.files if experiment.data else ()
        stock = "", "Formula", tr("Formula"), tr("Pasted table"), tr("A and b")  # not words
        if path and title in (*stock, " + ".join(file.path.name for file in files)):
            title = path.stem  # it was never given a title
        self.title.say(" ".join(title.split()))
        needed = QFontMetrics(look.font(TITLE_SIZE, bold=True)).horizontalAdvance(self.title.text)
        self.title.setMaximumWidth(needed + 4 if look.is_projected else self.maximumWidth())
        policy = self.legend.sizePolicy()
        policy.setRetainSizeWhenHidden(look.is_projected)
        self.legend.setSizePolicy(policy)

    def _show_place(self) -> None:
        place, count = self._documents.place
        tick = " ✓" if self._documents.is_done else ""
        self._lesson.setText(tr("{place} of {count}", place=place + 1, count=count) + tick)
        self._turner.setVisible(count > 1)
        self.outgrown.emit()
