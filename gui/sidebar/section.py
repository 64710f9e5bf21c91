"""What the parts of the sidebar have in common."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QLayout, QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import Number, Setting
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.running.setup import Setup
from descent_lab.gui.model.session import Complain, Session
from descent_lab.gui.widgets.basic import column, label, say

Change = Callable[[Any], Experiment]
"""A change returns the experiment with one setting at the value given."""


@dataclass(frozen=True)
class Adjustable:
    """An adjustable is a setting as it stands, with all that its control needs."""

    spec: Setting
    value: Any
    change: Change
    ends: tuple[float, float] | None = None
    """The slider's, where the setting's own range is too wide for one."""
    has_default: bool = False
    """Emptying the field then changes the setting to None, which stands for its default."""
    is_default: bool = False
    run: int | None = None
    owner: str = ""
    """With `run`, this names the solver whose setting it is."""

    @property
    def slides(self) -> bool:
        """Return whether it is a number between two finite ends."""
        spec = self.spec
        return isinstance(spec, Number) and all(
            map(math.isfinite, self.ends or (spec.low, spec.high))
        )


class Section(QWidget):
    """A section shows part of the experiment, edits it, and says why an edit was refused."""

    cleared = Signal()
    """What it has said of a refused edit no longer holds."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.alarm = self.new_alarm()
        self._is_unfolded = False
        self._wanted_by = WeakKeyDictionary[QWidget, object]()
        session.committed.connect(self.cleared)

    def new_alarm(self) -> QLabel:
        """Return a place for the reason of a refusal, which takes no room until there is one."""
        alarm = label(role="alarm", wrap=True)
        alarm.hide()
        self.cleared.connect(alarm.hide)
        return alarm

    @property
    def experiment(self) -> Experiment:
        """Return the experiment with the latest edits."""
        return self.session.experiment

    @property
    def setup(self) -> Setup:
        """Return the setup of the result on show."""
        return self.session.view_state.result.setup

    def lay_out(self, *parts: QWidget | QLayout) -> None:
        """Stack the parts, above the place for an error."""
        self.setLayout(column(*parts, self.alarm))

    def refresh(self) -> None:
        """Show `experiment`."""

    def unfold(self, is_unfolded: bool) -> None:
        """Show its rarer controls, or fold away those that are not in use."""
        self._is_unfolded = is_unfolded
        self._wanted_by.clear()
        self.refresh()

    def show_rare(self, part: QWidget, is_wanted: bool, applies: bool = True) -> None:
        """Keep a part folded until a document wants it. It then stays, and can be set back."""
        if is_wanted:
            self._wanted_by[part] = self.session.document
        is_shown = self._is_unfolded or self._wanted_by.get(part) is self.session.document
        part.setVisible(applies and is_shown)

    def adjustables(self) -> dict[str, Adjustable]:
        """Return the settings that may stand with the figure, by their names in saved files."""
        return {}

    def edit(
        self, experiment: Experiment, gesture: object = None, complain: Complain | None = None
    ) -> None:
        """Ask for this experiment. Edits with the same `gesture` are undone as one."""
        self.cleared.emit()
        self.session.edit(experiment, gesture, complain or self.complain)

    def complain(self, error: InputError) -> None:
        """Say under the section why an edit was refused."""
        say(self.alarm, error.headline)
