"""The list of runs, and the menu that adds to it."""

from functools import partial

from PySide6.QtWidgets import QMenu

from descent_lab.core.experiment.description import MAX_RUNS, Run
from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.card import Card
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import STRETCH, column, discard, label, menu_tool, row, tooltip


class SolversSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: list[Card] = []
        self.add = menu_tool("+ Add", "Add a solver to the race.", self._fill, "link")
        self._column = column()
        self.lay_out(row(label("Solvers", "heading"), STRETCH, self.add), self._column)
        session.view_state.changed.connect(self._restyle)

    def refresh(self) -> None:
        names = [run.solver for run in self.experiment.runs]
        while [card.solver.name for card in self.cards] != names[: len(self.cards)]:
            discard(self.cards.pop())
        for index in range(len(self.cards), len(names)):
            self.cards.append(Card(self, index, names[index], self._add))
            self._column.addWidget(self.cards[-1])
        for card in self.cards:
            card.refresh()
        self.add.setEnabled(len(names) < MAX_RUNS)

    def _restyle(self) -> None:
        for card in self.cards[: len(self.experiment.runs)]:
            card.restyle()

    def _fill(self, menu: QMenu) -> None:
        for name, solver in SOLVERS.items():
            obstacle = self.setup.obstacle(Run(name))
            action = menu.addAction(str(solver.title), partial(self._add, Run(name)))
            action.setToolTip(tooltip(obstacle or str(solver.help)))
            if obstacle:
                action.setText(f"{solver.title}  —  {obstacle}")
                action.setEnabled(False)

    def _add(self, run: Run) -> None:
        self.edit(self.experiment.adding(run))
        self.session.view_state.select(len(self.experiment.runs) - 1)
