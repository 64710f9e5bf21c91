"""The three live plots, on one step axis."""

import numpy as np
from PySide6.QtWidgets import QWidget

from descent_lab.core.analysis.studies import gap_bound
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.session import Session
from descent_lab.gui.views.measure import BOUND, SLOTS, TESTED, MeasurePlot, offered_in
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import column

_PAIR_TITLES = {"objective": "Loss", "train_accuracy": "Accuracy"}


class MeasurePanel(Panel):
    def __init__(self, session: Session, slot: str) -> None:
        super().__init__(session)
        self.name, self.plot = slot, MeasurePlot(self.view_state, slot)
        self._log = self.toggle_of(self.plot.log_switch, "log", "Logarithmic or linear heights.")
        self._bound = self.toggle(BOUND, "bound", "Theory's limit on each run's gap, dashed.")
        options: list[QWidget] = [self._bound, self._log]
        if slot == "error":
            options.append(self.toggle(LOG_STEPS, "log k", "Logarithmic or linear steps."))
        heading = self.chooser(slot, "What this plot shows", self._titles, "heading")
        self.lay_out({self.plot: 1}, options, lead=heading)

    @property
    def title(self) -> str:  # type: ignore[override]
        return self._titles()[self.plot.measure]

    def _titles(self) -> dict[str, str]:
        result = self.view_state.result
        return {
            name: _PAIR_TITLES[name] if result.has(TESTED.get(name, "")) else MEASURES[name].title
            for name in offered_in(result, self.name)
        }

    def caption(self) -> str:
        return (
            "train solid, test dashed" if self.plot.tested else MEASURES[self.plot.measure].symbol
        )

    def follow_result(self) -> None:
        super().follow_result()
        self._log.setVisible(self.plot.can_be_log())
        entries = self.view_state.result.entries if self.plot.measure == "gap" else ()
        self._bound.setVisible(any(gap_bound(e.trace, np.zeros(1)) is not None for e in entries))


class Convergence(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.panels = [MeasurePanel(session, slot) for slot in SLOTS]
        stacked = column(spacing=0)
        for panel, share in zip(self.panels, (10, 10, 11), strict=True):  # the last has the steps
            stacked.addWidget(panel, share)
        self.setLayout(stacked)
        for panel in self.panels:
            panel.plot.box.sigXRangeChanged.connect(self._share_steps)

    def show_only(self, place: int | None) -> None:
        for index, panel in enumerate(self.panels):
            panel.setVisible(place in (None, index))

    def _share_steps(self, source: object, stretch: list[float]) -> None:
        for box in (panel.plot.box for panel in self.panels):
            if list(box.viewRange()[0]) != list(stretch):
                box.setXRange(*stretch, padding=0)
