"""The controls that edit the experiment, in one scrolling column."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.sidebar.exact import ExactSection
from descent_lab.gui.sidebar.problem import ProblemSection
from descent_lab.gui.sidebar.rules import RulesSection
from descent_lab.gui.sidebar.section import Adjustable
from descent_lab.gui.sidebar.solvers import SolversSection
from descent_lab.gui.sidebar.start import StartSection
from descent_lab.gui.style.look import style_sheet
from descent_lab.gui.widgets.layouts import STRETCH, column, holding

WIDTH, _MARGIN = 304, 14
_LAID_OUT_MS = 30


class Sidebar(QScrollArea):
    """The sidebar reads as the problem, the solvers, the rules, the start and the answer."""

    hiding = Signal()
    """The sidebar is about to be hidden, and the focus should leave it."""

    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        session, inner = documents.session, WIDTH - 2 * _MARGIN
        self.problem = ProblemSection(documents, inner)
        self.solvers = SolversSection(session, documents.own_solvers)
        self.rules = RulesSection(session)
        self.start = StartSection(session)
        self.exact = ExactSection(session)
        self._sections = (self.problem, self.solvers, self.rules, self.start, self.exact)
        # The scroll bar comes and goes in the right margin, so that nothing shifts.
        content = holding(
            column(*self._sections, STRETCH, spacing=16, margins=(_MARGIN, 12, 0, 12))
        )
        self._content = content
        content.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # so that any click enters typed text
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.edited.connect(self._refresh)
        session.committed.connect(self._refresh)
        session.opened.connect(lambda: self.verticalScrollBar().setValue(0))
        self.problem.modifiers.added.connect(self._reveal)
        self._view_state = session.view_state
        self._view_state.changed.connect(self._follow_look)
        self._follow_look()
        self._refresh()

    def adjustables(self) -> dict[str, Adjustable]:
        """Return the settings that may stand with the figure, by their names in saved files."""
        return {
            name: setting
            for section in self._sections
            for name, setting in section.adjustables().items()
        }

    def toggle(self) -> None:
        self.hiding.emit()
        self.setVisible(self.isHidden())

    def new_formula(self) -> None:
        """Open a formula, ready to be typed over."""
        self.show()
        self.problem.new_formula()

    def _reveal(self, card: QWidget) -> None:
        """Scroll to a new card, once it has been laid out."""
        QTimer.singleShot(_LAID_OUT_MS, card, lambda: self.ensureWidgetVisible(card, 0, _MARGIN))

    def _follow_look(self) -> None:
        """Keep to plain type on a projector, where the sidebar is for the lecturer alone."""
        look = self._view_state.look
        width = WIDTH if look.is_projected else round(WIDTH * max(look.scale, 1))
        self.setFixedWidth(width)
        self._content.setFixedWidth(width - _MARGIN)
        sheet = style_sheet(replace(look, scale=1)) if look.is_projected else ""
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)

    def _refresh(self) -> None:
        for section in self._sections:
            section.refresh()
