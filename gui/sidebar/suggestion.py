"""Offers, in one click, the changes that a problem seems to call for."""

from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.core.analysis.advice import Advice, advice
from descent_lab.core.basics.language import tr
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import label, tool
from descent_lab.gui.widgets.layouts import STRETCH, column, discard, holding, row


def _line(section: Section, shown: Advice) -> QWidget:
    def accept(action: str) -> None:
        section.edit(shown.remedies[action](section.experiment))

    tip = tr("Make this change.")
    links = (tool(action, tip, partial(accept, action), "link") for action in shown.remedies)
    reason = label(shown.reason, "caution", wrap=True)
    return holding(column(reason, row(*links, STRETCH), spacing=0))


class Suggestions(QWidget):
    """The suggestions take no room while there are none."""

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._section, self._column = section, column(spacing=4)
        self.lines: list[QWidget] = []
        self.setLayout(self._column)

    def refresh(self) -> None:
        for line in self.lines:
            discard(line)
        given = advice(self._section.setup, self._section.experiment)
        self.lines = [_line(self._section, each) for each in given]
        for line in self.lines:
            self._column.addWidget(line)
        self.setVisible(bool(self.lines) and self._section.session.view_state.hidden_after is None)
