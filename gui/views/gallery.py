"""The tabs. A view is listed here, and is built when it is first looked at."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from descent_lab.gui.model.session import Session
from descent_lab.gui.views.classes import ClassesView
from descent_lab.gui.views.direct import DirectView
from descent_lab.gui.views.fit import FitView
from descent_lab.gui.views.geometry import GeometryView
from descent_lab.gui.views.network import NetworkView, WalkView
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.path import PathView
from descent_lab.gui.views.solution import SolutionView
from descent_lab.gui.views.spectrum import SpectrumView
from descent_lab.gui.views.stopping import StoppingView
from descent_lab.gui.views.surface import SurfaceView
from descent_lab.gui.views.sweep import SweepView
from descent_lab.gui.widgets.basic import column, tab_bar

_LISTED: tuple[type[Panel], ...] = (
    PathView,
    WalkView,
    ClassesView,
    NetworkView,
    FitView,
    SurfaceView,
    SolutionView,
    SpectrumView,
    GeometryView,
    SweepView,
    StoppingView,
    DirectView,
)
VIEWS = {view.name: view for view in _LISTED}


class Gallery(QWidget):
    turned = Signal()

    def __init__(self, session: Session, adopt: Callable[[Panel], None]) -> None:
        """`adopt` gets each view as it is built."""
        super().__init__()
        self._session, self._adopt = session, adopt
        self.names: list[str] = []
        """Of the views that apply, in the order of their tabs."""
        self._views: dict[str, Panel] = {}
        self.tabs, self._stack = tab_bar("Views"), QStackedWidget()
        self.setLayout(column(self.tabs, self._stack, spacing=5))
        self.tabs.currentChanged.connect(self._turn_to)
        session.view_state.changed.connect(self._offer_what_applies)
        self._offer_what_applies()

    @property
    def current(self) -> Panel:
        return self.view(self.names[self.tabs.currentIndex()])

    @property
    def built(self) -> list[Panel]:
        return list(self._views.values())

    def minimumSizeHint(self) -> QSize:
        """Wide enough for the tabs, within reason."""
        return (
            super().minimumSizeHint().expandedTo(QSize(min(self.tabs.sizeHint().width(), 610), 0))
        )

    def view(self, name: str) -> Panel:
        if name not in self._views:
            self._views[name] = VIEWS[name](self._session)
            self._stack.addWidget(self._views[name])
            self._adopt(self._views[name])
        return self._views[name]

    def choose(self, name: str) -> None:
        """Or the best view, if that one does not apply."""
        if name not in self.names:
            result = self._session.view_state.result
            name = next((name for name in self.names if VIEWS[name].leads(result)), "")
        index = self.names.index(name) if name in self.names else 0
        self.tabs.setCurrentIndex(index)
        self._turn_to(index)

    def turn_by(self, tabs: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + tabs) % len(self.names))

    def _turn_to(self, index: int) -> None:
        self._stack.setCurrentWidget(self.view(self.names[index]))
        self.turned.emit()

    def _offer_what_applies(self) -> None:
        result = self._session.view_state.result
        names = [name for name, view in VIEWS.items() if view.applies(result)]
        if names == self.names:
            return
        wanted = self.names[self.tabs.currentIndex()] if self.names else result.experiment.view.tab
        self.names = names
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for name in names:
            self.tabs.addTab(VIEWS[name].title)
        self.tabs.setCurrentIndex(names.index(wanted) if wanted in names else 0)
        self.tabs.blockSignals(False)
        self.choose(wanted)
