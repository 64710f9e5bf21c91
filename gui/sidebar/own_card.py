"""Shows a run of the user's own: where it comes from, and why it failed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Run
from descent_lab.gui.documents.own_solvers import OwnSolvers
from descent_lab.gui.sidebar.run_card import RunCard
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import label, say, tool, without_mnemonics
from descent_lab.gui.widgets.layouts import STRETCH, row

_MIDDLE, _NAME_WIDTH = Qt.TextElideMode.ElideMiddle, 190


class OwnRunCard(RunCard):
    """Adds a link that edits the run's file, or asks whether to run it."""

    def __init__(
        self, section: Section, add: Callable[[Run], None], index: int, commands: OwnSolvers
    ) -> None:
        super().__init__(section, add, index)
        self._commands = commands
        self.failure = label(role="caution", wrap=True)
        self.link = tool("", tr("Open this solver's code."), self._open, "link")
        self.advice = label(role="muted", wrap=True)
        self.advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.insertWidget(self.body.indexOf(self.form), self.advice)
        self.body.addWidget(self.failure)
        self.body.addLayout(row(self.link, STRETCH))

    @override
    def refresh(self) -> None:
        super().refresh()
        # The card shows an obstacle's first line. The rest of that paragraph is code to copy.
        obstacle = self.section.setup.obstacle(self._run) or ""
        say(self.advice, obstacle.partition("\n\n")[0].partition("\n")[2])
        file = self._run.solver_file
        self.link.setVisible(file is not None)
        if file:
            name = self.link.fontMetrics().elidedText(file.path.name, _MIDDLE, _NAME_WIDTH)
            edit = tr("Edit {file}", file=without_mnemonics(name))
            self.link.setText(
                edit if file.is_allowed and not file.apart else tr("Review the code…")
            )

    @override
    def restyle(self) -> None:
        super().restyle()
        entries = self.section.session.view_state.result.entries
        outcome = next((each.trace.outcome for each in entries if each.index == self._index), None)
        say(self.failure, str(outcome.message) if outcome and outcome.name == "failed" else "")

    def _open(self) -> None:
        file = self._run.solver_file
        if file and file.is_allowed:
            self._commands.edit(file)
        else:
            self._commands.ask_consent()
