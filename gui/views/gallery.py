"""Shows the tabs, and the switch between the views of the current one."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.model.session import Session
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.tabs import LISTINGS, TABS, VIEWS
from descent_lab.gui.widgets.basic import Segments
from descent_lab.gui.widgets.layouts import column, row


class Gallery(QWidget):
    """The gallery offers the views that apply, and builds each when it is first looked at."""

    turned = Signal()

    def __init__(self, session: Session, adopt: Callable[[Panel], None]) -> None:
        """Open on the experiment's view. `adopt` gets each view as it is built."""
        super().__init__()
        self._session, self._adopt = session, adopt
        self.names: list[str] = []
        """The views that apply, in the order of their tabs."""
        self._name = session.view_state.result.experiment.view.tab
        self._before_draft = ""
        self._views: dict[str, Panel] = {}
        self._last_in_tab: dict[str, str] = {}
        self.tabs = Segments(tr("Tabs"), self._open_tab, role="")
        self.switch = Segments(tr("The views of this tab"), self.choose)
        self._stack, self._header = QStackedWidget(), row(self.tabs, self.switch, spacing=3)
        self._header.setAlignment(self.tabs, Qt.AlignmentFlag.AlignLeft)
        self.setLayout(column(self._header, self._stack, spacing=3))
        session.view_state.changed.connect(self._offer_what_applies)
        session.view_state.changed.connect(self._arrange_header)
        session.drafted.connect(self._show_draft)
        session.wants_view.connect(self.choose)
        self._offer_what_applies()

    @property
    def current(self) -> Panel:
        return self.view(self._name)

    @property
    def built(self) -> list[Panel]:
        """Return the views that have been looked at."""
        return list(self._views.values())

    @property
    def main_name(self) -> str:
        """Return the name of the first view that shows the runs, and not the data alone."""
        return next(name for name in self.names if LISTINGS[name].tab != "data")

    @property
    def plotted(self) -> Panel:
        """Return the view on show, or in place of the Data tab the one that suits the problem."""
        names = (self._name, *self._leading, self.main_name)
        return self.view(next(name for name in names if LISTINGS[name].tab != "data"))

    @property
    def _leading(self) -> list[str]:
        result = self._session.view_state.result
        return [name for name in self.names if LISTINGS[name].leads(result)]

    def view(self, name: str) -> Panel:
        """Return the view of this name, building it if need be."""
        if name not in self._views:
            self._views[name] = VIEWS[name](self._session)
            self._stack.addWidget(self._views[name])
            self._adopt(self._views[name])
            if self.isVisible():  # to build it and draw it at one go would hold up the window
                for plot in self._views[name].plots:
                    self._session.view_state.turns.join(plot.viewport())
        return self._views[name]

    def choose(self, name: str) -> None:
        """Show the view or tab of this name, or else the view that suits the problem best."""
        if name not in self.names:
            name = (self._names_in(name) or self._leading or [self.main_name])[0]
        self._name, tab = name, LISTINGS[name].tab
        if tab != "data" and self._session.draft:
            self._before_draft = ""
            self._session.hold(None)  # the other views show what was open before it
        self._last_in_tab[tab] = name
        self.tabs.offer({each: str(TABS[each]) for each in TABS if self._names_in(each)}, tab)
        self.switch.offer({each: str(LISTINGS[each].label) for each in self._names_in(tab)}, name)
        self._arrange_header()
        self._stack.setCurrentWidget(self.current)
        self.turned.emit()

    def turn_by(self, views: int) -> None:
        """Go so many views on, through each tab's views in turn."""
        names = self._offered
        self.choose(names[(names.index(self._name) + views) % len(names)])

    @override
    def minimumSizeHint(self) -> QSize:
        widest = max(part.minimumSizeHint().width() for part in (self.tabs, self.switch))
        return self.current.minimumSizeHint().expandedTo(QSize(widest, 0))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_header()

    def _arrange_header(self) -> None:
        """Put the switch beside the tabs, or under them if it must be. A slide has neither."""
        is_at_desk = not self._session.view_state.look.is_projected
        self.tabs.setVisible(is_at_desk)
        self.switch.setVisible(is_at_desk and self.switch.count() > 1)
        if self.tabs.sizeHint().width() + self.switch.sizeHint().width() + 8 <= self.width():
            direction, side = QBoxLayout.Direction.LeftToRight, Qt.AlignmentFlag.AlignRight
        else:
            direction, side = QBoxLayout.Direction.TopToBottom, Qt.AlignmentFlag.AlignLeft
        self._header.setDirection(direction)
        self._header.setAlignment(self.switch, side)

    @property
    def _offered(self) -> list[str]:
        return [name for name in self.names if LISTINGS[name].is_offered or name == self._name]

    def _names_in(self, tab: str) -> list[str]:
        return [name for name in self._offered if LISTINGS[name].tab == tab]

    def _open_tab(self, tab: str) -> None:
        last = self._last_in_tab.get(tab)
        self.choose(last if last in self._offered else self._names_in(tab)[0])

    def _show_draft(self) -> None:
        """Turn to the data that waits for an answer, and back when it no longer does."""
        turns = self._session.draft is not None and self._name != "data"
        if turns:  # first, since choosing any other view gives the draft up
            self._before_draft, self._name = self._name, "data"
        self._offer_what_applies()
        if turns:
            self.choose("data")
        elif not self._session.draft and self._before_draft:
            name, self._before_draft = self._before_draft, ""
            self.choose(name)

    def _offer_what_applies(self) -> None:
        result = self._session.view_state.result
        names = [
            name
            for name, listing in LISTINGS.items()
            if listing.applies(result) or (self._session.draft and listing.tab == "data")
        ]
        if self._session.view_state.hidden_after is not None:  # tuning runs the solvers again
            own = result.experiment.view.tab
            names = [name for name in names if LISTINGS[name].tab != "tune" or name == own]
        if names != self.names:
            self.names = names
            self.choose(self._name)
