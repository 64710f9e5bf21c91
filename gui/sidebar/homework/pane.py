"""Shows the page that suits the open assignment, and makes room for it."""

from collections.abc import Callable
from typing import cast

from PySide6.QtWidgets import QFrame, QLayout

from descent_lab.gui.documents.homework import Homework
from descent_lab.gui.sidebar.homework.doing import DoingPage
from descent_lab.gui.sidebar.homework.page import Page
from descent_lab.gui.sidebar.homework.setting import SettingPage
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.views.board import Board
from descent_lab.gui.widgets.basic import (
    column,
    discard,
)

_WIDTH, _WIDTH_FOR_BOTH_SIDES = 290, 1500


class AssignmentPane(QFrame):
    """The pane takes no room, and holds nothing, unless an assignment is open."""

    def __init__(
        self, work: Homework, board: Board, sidebar: Sidebar, write_up: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.work, self.board, self.sidebar, self.write_up = work, board, sidebar, write_up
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
            self.page = (SettingPage if work.is_setting else DoingPage)(self) if is_open else None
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
