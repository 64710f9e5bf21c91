"""The pane that holds an assignment's page, and the cards that both pages are made of."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QScrollArea, QWidget

from descent_lab.core.basics.language import example_words, tr, trn
from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.experiment.assignment import Task
from descent_lab.gui.documents.homework import Homework
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.notes import Notes
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    column,
    described,
    discard,
    holding,
    label,
    row,
    set_state,
    tool,
)

_WIDTH, _WIDTH_FOR_BOTH_SIDES = 290, 1500
_PAGES = Registry[Any](
    "gui.sidebar.homework", {"setting": "setting:SettingPage", "doing": "doing:DoingPage"}
)
link = partial(tool, role="link")


class AssignmentPane(QFrame):
    """The pane takes no room, and holds nothing, unless an assignment is open."""

    def __init__(
        self,
        work: Homework,
        board: Board,
        sidebar: Sidebar,
        write_up: Callable[[], object],
        show_marks: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.work, self.board, self.sidebar = work, board, sidebar
        self.write_up, self.show_marks = write_up, show_marks
        self.page: Page | None = None
        self._built_for: object = None
        self._has_folded = False
        self.setLayout(column())
        self.hide()
        session = work.session
        for signal in (session.committed, session.reworded, session.view_state.changed):
            signal.connect(self._refresh)

    def focus(self) -> None:
        """Take the keyboard to the questions."""
        if self.page:
            self.page.first.setFocus()

    def _refresh(self) -> None:
        work, look = self.work, self.work.session.view_state.look
        is_open = work.session.experiment.assignment is not None
        wanted = is_open and (work.session.document, work.is_setting, work.assignment.tasks)
        if wanted != self._built_for:
            self._built_for, old = wanted, self.page
            self.page = _PAGES["setting" if work.is_setting else "doing"](self) if is_open else None
            if old:
                discard(old)
            if self.page:
                cast(QLayout, self.layout()).addWidget(self.page)
            # The numbers of a formula are read from the sidebar, and data is exported.
            is_spare = is_open and not work.is_setting and work.session.experiment.data is not None
            folds = is_spare and self.window().width() < _WIDTH_FOR_BOTH_SIDES * look.scale
            if folds != self._has_folded and not look.is_projected:
                self._has_folded = folds
                self.sidebar.setHidden(folds)
        self.setFixedWidth(round(_WIDTH * max(look.scale, 1)))
        self.setVisible(is_open and not look.is_projected)
        if self.page:
            self.page.list.setFixedWidth(self.width() - 24)  # the scroll bar comes in the margin
            self.page.refresh()


class QuestionCard(QFrame):
    """A card is one question, with room for its controls and for a remark."""

    def __init__(self, pane: AssignmentPane, place: int, task: Task, *parts: QWidget | QLayout):
        super().__init__()
        self.setObjectName("card")
        self.task, self.remark = task, label(wrap=True)
        self.ask = Notes(pane.work.session.view_state)
        self.ask.set_text(example_words(task.ask))
        number = label(tr("Question {number}", number=place + 1), "heading")
        number.setToolTip(task.name)
        head = row(number, STRETCH, label(in_points(task.points), "muted"))
        self.setLayout(column(head, self.ask, *parts, self.remark, spacing=4, margins=(9, 7, 9, 8)))

    def tell(self, text: str, role: str) -> None:
        """Show a remark. The room for a short one is kept, or the cards below would jump."""
        self.remark.setText(text)
        if text and self.isVisible():
            self.remark.setMinimumHeight(0)
            height = self.remark.heightForWidth(self.remark.width())
            self.remark.setMinimumHeight(min(height, 2 * self.remark.fontMetrics().lineSpacing()))
        set_state(self.remark, "role", role)


def in_points(points: float) -> str:
    return trn("{points} point", "{points} points", 1 + (points != 1), points=f"{points:g}")


class Page(QWidget):
    first: QWidget
    """Where the keyboard begins."""

    def __init__(self, pane: AssignmentPane) -> None:
        super().__init__(pane)
        self.pane, self.work, self.session = pane, pane.work, pane.work.session
        self.cards: list[QuestionCard] = []

    def lay_out(self, head: QLayout, foot: QLayout) -> None:
        """Put the cards between a head and a foot that never scroll away."""
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list = holding(column(*self.cards, STRETCH, spacing=8))
        self.scroller.setWidget(self.list)
        for part in (head, foot):
            part.setContentsMargins(0, 0, 10, 0)
        whole = column(head, self.scroller, foot, spacing=8, margins=(12, 10, 2, 10))
        self.setLayout(column(holding(whole)))  # or the sidebar's style would take its frames
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        for card in self.cards:
            if new and card.isAncestorOf(new):
                self.scroller.ensureWidgetVisible(card, 0, 8)

    def refresh(self) -> None:
        raise NotImplementedError


def short_field(name: str) -> LineEdit:
    return described(LineEdit(maxLength=200), name)


def fill(field: LineEdit, text: str) -> None:
    if field.text().strip() != text.strip():
        field.setText(text)
        field.setCursorPosition(0)
