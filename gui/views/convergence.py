"""Shows the three live plots, on one step axis."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget
from typing_extensions import override

from descent_lab.core.analysis.theory import gap_bound
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.experiment.rules import MEASURES, measure_against
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.chart import link_across
from descent_lab.gui.views.measure import (
    BOUND,
    SLOTS,
    TESTED,
    MeasurePlot,
    add_axis_choices,
    offered_in,
)
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import Segments, column
from descent_lab.gui.widgets.menus import add_checkable

PLOT_LABELS = {
    "objective": tr_lazy("Objective"),
    "change": tr_lazy("Change"),
    "error": tr_lazy("Error"),
}
_PAIR_TITLES = {"objective": tr_lazy("Loss"), "train_accuracy": tr_lazy("Accuracy")}
_READABLE_HEIGHT = 128
"""For one plot with its heading, in pixels at desk size."""


class MeasurePanel(Panel):
    """A measure panel plots one measure against the step. Its heading chooses which."""

    def __init__(self, session: Session, slot: str) -> None:
        super().__init__(session)
        self.name, self.plot = slot, MeasurePlot(self.view_state, slot)
        bound = self.toggle(BOUND, tr("bound"), tr("Theory's limit on each run's gap, dashed."))
        self.show_if(bound, self._has_bound)
        self._caption.is_formula = True
        self.filling_menu.connect(self._add_to_menu)
        heading = self.chooser(slot, tr("What this plot shows"), self._titles, "heading")
        self.lay_out({self.plot: 1}, [bound], lead=heading)

    @property
    def title(self) -> str:  # type: ignore[override]
        return self._titles()[self.plot.measure]

    def _titles(self) -> dict[str, str]:
        result = self.view_state.result
        return {
            name: str(
                _PAIR_TITLES[name] if result.has(TESTED.get(name, "")) else MEASURES[name].title
            )
            for name in offered_in(result, self.name)
        }

    @override
    def caption(self) -> str:
        if self.plot.tested:
            return tr("train solid, test dashed")
        setup = self.view_state.result.setup
        return measure_against(self.plot.measure, setup.reference, setup.problem).symbol

    def _has_bound(self) -> bool:
        entries = self.view_state.result.entries if self.plot.can_show_bound else ()
        return any(gap_bound(entry.trace, np.zeros(1)) is not None for entry in entries)

    def _add_to_menu(self, menu: QMenu) -> None:
        def add(text: str, switch: str, default: bool = False) -> None:
            is_on = self.view_state.is_on(switch, default)
            add_checkable(menu, text, is_on, lambda: self.view_state.flip(switch))

        if self.plot.can_be_log():
            add(tr("Logarithmic heights"), *self.plot.log_switch())
        add(tr("Logarithmic steps"), LOG_STEPS)
        add_axis_choices(menu, self.view_state)


class Convergence(QWidget):
    """Stacks the live plots. Where they would be too low to read, they take turns."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._view_state = session.view_state
        self.panels = [MeasurePanel(session, slot) for slot in SLOTS]
        self._offered, self._in_turn = self.panels, self.panels[-1].name
        self.switch = Segments(tr("The plot that there is room for"), self._turn_to)
        stacked = column(self.switch, spacing=0)
        for panel, share in zip(self.panels, (10, 10, 11), strict=True):  # the last has the steps
            stacked.addWidget(panel, share)
        link_across([panel.plot for panel in self.panels])
        self.setLayout(stacked)

    @property
    def readable_height(self) -> int:
        """Return the height that the plots need to be shown together."""
        return len(self._offered) * self._view_state.look.room_for(_READABLE_HEIGHT)

    def offer(self, names: Collection[str]) -> None:
        """Show the plots of these names only."""
        self._offered = [panel for panel in self.panels if panel.name in names]
        self.setVisible(bool(self._offered))
        self._show_what_fits()

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(super().minimumSizeHint().width(), 0)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_what_fits()

    def _turn_to(self, name: str) -> None:
        self._in_turn = name
        self._show_what_fits()

    def _show_what_fits(self) -> None:
        names = [panel.name for panel in self._offered]
        take_turns = len(names) > 1 and self.height() < self.readable_height
        if take_turns:
            current = self._in_turn if self._in_turn in names else names[-1]
            self.switch.offer({name: str(PLOT_LABELS[name]) for name in names}, current)
            names = [current]
        self.switch.setVisible(take_turns)
        for panel in self.panels:
            panel.setVisible(panel.name in names)
            if panel.plot.numbers_x != (is_lowest := panel.name not in names[:-1]):
                panel.plot.numbers_x = is_lowest
                panel.plot.refresh()
