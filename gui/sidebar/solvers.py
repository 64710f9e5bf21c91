"""Lists the runs, under the menu that adds to them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from typing_extensions import override

from descent_lab.core.analysis.advice import first_run, suited_solvers
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import MAX_RUNS, Run
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.solvers.base import Family
from descent_lab.core.user_solvers.histories import names_of_histories
from descent_lab.core.user_solvers.recorded import NAME, Recorded
from descent_lab.gui.documents.own_solvers import OwnSolvers
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.card import CardList, Offer, add_button
from descent_lab.gui.sidebar.run_card import OwnRunCard, RunCard
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import STRETCH, label, row


class SolversSection(Section):
    def __init__(self, session: Session, own_solvers: OwnSolvers) -> None:
        super().__init__(session)
        self._own_solvers = own_solvers
        self._list: CardList[RunCard] = CardList(self._card)
        self.cards = self._list.cards
        self.add = add_button(tr("Add a solver to the race."), self._offers)
        self.lay_out(row(label(tr("Solvers"), "heading"), STRETCH, self.add), self._list)
        session.view_state.changed.connect(self._restyle)

    @override
    def refresh(self) -> None:
        runs = self.experiment.runs
        self._list.present([f"{bool(run.origin)} {run.kind.title} {run.kind.help}" for run in runs])
        self.add.setEnabled(len(self.cards) < MAX_RUNS)

    @override
    def adjustables(self) -> dict[str, Adjustable]:
        return {
            f"solver.{index}.{key}": replace(setting, run=index, owner=card.name.text())
            for index, card in enumerate(self.cards)
            for key, setting in card.adjustables().items()
        }

    def _card(self, index: int, kind: str) -> RunCard:
        if self.experiment.runs[index].origin:
            return OwnRunCard(self, self._add, index, self._own_solvers)
        return RunCard(self, self._add, index)

    def _restyle(self) -> None:
        for card in self.cards[: len(self.experiment.runs)]:
            card.restyle()

    def _offers(self) -> Iterator[Offer]:
        yield from map(self._offer, suited_solvers(self.setup))
        for family in Family:
            for name, solver in SOLVERS.items():
                if solver.family is family:
                    yield self._offer(name)._replace(group=str(family.value))
        yield from (offer._replace(group=tr("Your own")) for offer in self._own_offers())

    def _own_offers(self) -> Iterator[Offer]:
        commands, iterates = self._own_solvers, tr("Show a history that another program saved.")
        yield Offer(tr("New solver…"), tr("Begin from a template in Python."), commands.new_solver)
        yield Offer(tr("Solver file…"), tr("Run your Python generators."), commands.browse_solver)
        yield Offer(tr("Iterates from a file…"), iterates, commands.browse_iterates)
        for name in names_of_histories(self.setup.problem):
            add = partial(self._add, Run(NAME, rules={}, origin=Recorded(name)))
            yield Offer(tr("Iterates in {name}", name=name), iterates, add)

    def _offer(self, name: str) -> Offer:
        solver, run = SOLVERS[name], first_run(self.setup, name)
        add = partial(self._add, run)
        return Offer(str(solver.title), str(solver.help), add, self.setup.obstacle(run))

    def _add(self, run: Run) -> None:
        self.edit(self.experiment.adding(run))
        self.session.view_state.select(len(self.experiment.runs) - 1)
