"""Offers, in one click, the changes that a problem seems to call for."""

from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.core.analysis.advice import Advice, advice
from descent_lab.core.basics.language import tr
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import label, tool
from descent_lab.gui.widgets.layouts import STRETCH, column, discard, row


class SuggestionLine(QWidget):
    def __init__(self, section: Section, shown: Advice) -> None:
        super().__init__()
        self._section, self.shown = section, shown
        self.reason = label(shown.reason, "caution", wrap=True)
        self.links = {
            action: tool(action, tr("Make this change."), partial(self._accept, action), "link")
            for action in shown.remedies
        }
        self.setLayout(column(self.reason, row(*self.links.values(), STRETCH), spacing=0))

    def _accept(self, action: str) -> None:
        self._section.edit(self.shown.remedies[action](self._section.experiment))


class Suggestions(QWidget):
    """The suggestions take no room while there are none."""

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._section, self._column = section, column(spacing=4)
        self.lines: list[SuggestionLine] = []
        self.setLayout(self._column)

    def refresh(self) -> None:
        for line in self.lines:
            discard(line)
        given = advice(self._section.setup, self._section.experiment)
        self.lines = [SuggestionLine(self._section, each) for each in given]
        for line in self.lines:
            self._column.addWidget(line)
        self.setVisible(bool(self.lines) and self._section.session.view_state.hidden_after is None)
