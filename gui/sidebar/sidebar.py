"""The controls that edit the experiment, in one scrolling column."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget
from typing_extensions import override

from descent_lab.core.analysis.notices import on_active_constraints
from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, point
from descent_lab.core.exact.direct import METHODS
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.problem import ProblemSection
from descent_lab.gui.sidebar.rules import RulesSection
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.sidebar.solvers import SolversSection
from descent_lab.gui.sidebar.start import StartSection
from descent_lab.gui.style.look import style_sheet
from descent_lab.gui.widgets.basic import STRETCH, column, holding, label, offer, row, say, tool
from descent_lab.gui.widgets.fields import Dropdown


class ExactSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        tip = tr("The direct method that supplies x*.")
        self.method = Dropdown(tr("Exact method"), tip, self._choose)
        self.figures = label(role="muted", wrap=True)
        self.remarks = label(role="caution", wrap=True)
        self._heading = label(role="heading")
        self.lay_out(self._heading, self.method, self.figures, self.remarks)
        session.view_state.hid.connect(self.refresh)  # x* may be the answer to an open question

    @override
    def refresh(self) -> None:
        problem, reference = self.setup.problem, self.setup.reference
        self.setVisible(reference is not None and self.session.view_state.hidden_after is None)
        if reference is None:
            return
        self._heading.setText(reference.title)
        titles = {name: str(method.title) for name, method in METHODS.items()}
        self.method.offer({"auto": tr("Automatic")} | titles, self.experiment.exact)
        is_direct = not self.experiment.why_idle("exact", problem)
        self.show_rare(self.method, self.experiment.exact != "auto", is_direct)
        x = problem.reported(reference.x)
        where = f"x* = {point(x, 6)}" if len(x) <= 3 else f"‖x*‖ = {number(norm(x))}"
        lowest = f"f(x*) = {number(reference.objective, 10)}"
        self.figures.setText("\n".join([lowest, where, *on_active_constraints(self.setup)]))
        say(self.remarks, "\n".join(map(str, reference.remarks)))

    def _choose(self, method: str) -> None:
        self.edit(replace(self.experiment, exact=method))


WIDTH, _MARGIN = 304, 14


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
        tip = tr("Show or fold away the rarer stopping rules, the start and the exact method.")
        self.more = tool(tr("More settings"), tip, self._flip_more, "link")
        self._shows_more = False
        parts = (*self._sections[:-1], row(self.more, STRETCH), self.exact, STRETCH)
        # The scroll bar comes and goes in the right margin, so that nothing shifts.
        self._content = holding(column(*parts, spacing=16, margins=(_MARGIN, 12, 0, 12)))
        self._content.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # any click enters typed text
        self.setWidget(self._content)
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
        if (focused := self.window().focusWidget()) is None or self.isAncestorOf(focused):
            self.hiding.emit()
        self.setVisible(self.isHidden())

    def new_formula(self) -> None:
        """Open a formula, ready to be typed over."""
        self.show()
        self.problem.new_formula()

    def _flip_more(self) -> None:
        self._shows_more = not self._shows_more
        offer(self.more, tr("Fewer settings") if self._shows_more else tr("More settings"))
        for section in self._sections:
            section.unfold(self._shows_more)
        self._reveal(self.more)

    def _reveal(self, part: QWidget) -> None:
        """Scroll to a part that has just come or moved."""
        part.show()  # a new part is otherwise laid out only later
        around = part.parentWidget()
        while around:  # each layout, in settling, asks the one around it to follow
            QApplication.sendPostedEvents(around, QEvent.Type.LayoutRequest)
            around = around.parentWidget()
        self.ensureWidgetVisible(part, 0, _MARGIN)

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
