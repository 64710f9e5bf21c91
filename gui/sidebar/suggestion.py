"""This module offers, in one click, the modifier that a problem seems to call for."""

from PySide6.QtWidgets import QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.problems.catalogue import MODIFIERS
from descent_lab.core.problems.modifier import Suggestion
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import STRETCH, column, label, row, say, tool


class SuggestionLine(QWidget):
    """This line shows the first suggestion that any modifier makes, and else takes no room."""

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._section = section
        self._shown: Suggestion | None = None
        self.reason = label(role="caution", wrap=True)
        self.accept = tool("", tr("Add this to the problem."), self._accept, "link")
        self.setLayout(column(self.reason, row(self.accept, STRETCH), spacing=0))

    def refresh(self) -> None:
        """Ask the modifiers again."""
        setup = self._section.setup
        made = (kind.suggestion(setup.problem, setup.reference) for kind in MODIFIERS.values())
        self._shown = next(filter(None, made), None)
        self.setVisible(self._shown is not None)
        if self._shown:
            say(self.reason, self._shown.reason)
            self.accept.setText(self._shown.action)

    def _accept(self) -> None:
        if self._shown:
            self._section.edit(self._section.experiment.with_modifier(self._shown.modifier))
