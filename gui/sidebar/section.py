"""A part of the sidebar: it shows the experiment, edits it, and says why an edit was refused."""

from PySide6.QtWidgets import QLayout, QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.running.setup import Setup
from descent_lab.gui.model.session import Complain, Session
from descent_lab.gui.widgets.basic import column, label, say


class Section(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.alarm = label(role="alarm", wrap=True)
        self.alarm.hide()
        session.committed.connect(self.alarm.hide)

    @property
    def experiment(self) -> Experiment:
        return self.session.experiment

    @property
    def setup(self) -> Setup:
        return self.session.view_state.result.setup

    def lay_out(self, *parts: QWidget | QLayout) -> None:
        self.setLayout(column(*parts, self.alarm))

    def refresh(self) -> None:
        """Show `experiment`."""

    def edit(
        self, experiment: Experiment, gesture: object = None, complain: Complain | None = None
    ) -> None:
        self.alarm.hide()
        self.session.edit(experiment, gesture, complain or self.complain)

    def complain(self, error: InputError) -> None:
        say(self.alarm, error.headline)
