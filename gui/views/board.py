"""Shows the tabs, and arranges the current one beside the live plots."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QSplitter, QStackedWidget, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import PLOTS, read_plots
from descent_lab.gui.model.session import Session
from descent_lab.gui.views.convergence import Convergence
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.tabs import LISTINGS, TABS, VIEWS
from descent_lab.gui.widgets.basic import Segments, column, row
from descent_lab.gui.widgets.menus import add_checkable, add_submenu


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
        session.opened.connect(self._last_in_tab.clear)
        session.drafted.connect(self._show_draft)
        session.wants_view.connect(self.choose)
        session.wants_runs.connect(self._show_runs)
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

    def _show_runs(self) -> None:
        if self.current.stands_alone and not self._session.draft:
            self.choose(self.main_name)

    def turn_by(self, views: int) -> None:
        """Go so many views on, through each tab's views in turn."""
        names = self._offered
        self.choose(names[(names.index(self._name) + views) % len(names)])

    @override
    def minimumSizeHint(self) -> QSize:
        widest = max(part.minimumSizeHint().width() for part in (self.tabs, self.switch))
        # Building a view here would be unsafe: an error in a size hint ends the process.
        shown = self._stack.currentWidget() or self._stack
        return shown.minimumSizeHint().expandedTo(QSize(widest, 0))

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
        """Return the usual views, and any other that its tab was left on."""
        kept = self._name, *self._last_in_tab.values()
        return [name for name in self.names if LISTINGS[name].is_offered or name in kept]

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


_SHARES = (58, 42)
_LEAST_HEIGHT, _READABLE_HEIGHT, _AMPLE_HEIGHT = 190, 290, 360
_LINES_OF_NOTES, _WIDTH_FOR_THREE_ABREAST = 40, 700


class Board(QSplitter):
    """The board shows the plots that the experiment chooses. Any one can take all the room."""

    rearranged = Signal()
    filling_menu = Signal(object, object)
    """A panel's menu is about to open. The `Panel` and the `QMenu` are given, to add to."""

    def __init__(self, session: Session) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=14)
        self._session, self.view_state = session, session.view_state
        self.gallery, self.convergence = Gallery(session, self._adopt), Convergence(session)
        self.enlarged: str | None = None
        """Names the one of `PLOTS` that the user gave all the room."""
        self._arranged: object = None
        self.setMinimumHeight(_LEAST_HEIGHT)
        for place, part in enumerate((self.gallery, self.convergence)):
            self.addWidget(part)
            self.setStretchFactor(place, _SHARES[place])
        self.setSizes([100 * share for share in _SHARES])
        for panel in self.convergence.panels:
            self._adopt(panel)
        self.gallery.turned.connect(self._arrange)
        self.view_state.changed.connect(self._arrange)
        session.drafted.connect(self._arrange)
        self._arrange()

    @property
    def panels(self) -> dict[str, Panel]:
        """Return the panel for each of `PLOTS`."""
        return dict(zip(PLOTS, [self.gallery.current, *self.convergence.panels], strict=True))

    @property
    def chosen(self) -> list[str]:
        """Return those of `PLOTS` that the experiment puts on show."""
        return list(self.view_state.result.experiment.view.plots)

    @property
    def alone(self) -> str | None:
        """Return the one of `PLOTS` that has all the room, even that of the step and the tables."""
        if self._session.draft:  # its question must be seen, whichever plots are chosen
            return "tab"
        view = self.gallery.current
        wants_room = view.stands_alone or view.is_fit_alone
        if self.enlarged is None and "tab" in self.chosen and wants_room:
            return "tab"
        return self.enlarged

    @property
    def on_show(self) -> list[Panel]:
        if self.alone == "tab" and not self.gallery.current.plots:
            return self.whole_figure
        return [self.panels[name] for name in self._shown]

    @property
    def whole_figure(self) -> list[Panel]:
        """Return the panels that the experiment chooses. The Data tab has none to draw."""
        panels = self.panels | {"tab": self.gallery.plotted}
        is_alone = "tab" in self.chosen and panels["tab"].is_fit_alone
        return [panels[name] for name in (["tab"] if is_alone else self.chosen)]

    @property
    def _shown(self) -> list[str]:
        if self.alone:
            return [self.alone]
        is_narrow = self.width() < self.view_state.look.room_for(_WIDTH_FOR_THREE_ABREAST)
        if is_narrow and "tab" in self.chosen and self.gallery.current.side_by_side:
            return ["tab"]
        return self.chosen

    def readable_height(self, room: int) -> int:
        """Return the height that the plots keep, out of `room`, whatever else must fold."""
        look = self.view_state.look
        ample = max(look.room_for(_AMPLE_HEIGHT), self.convergence.readable_height)
        return ample if ample + _LINES_OF_NOTES <= room else look.room_for(_READABLE_HEIGHT)

    def panel(self, name: str) -> Panel:
        """Return the live plot or the view of this name."""
        plots = {panel.name: panel for panel in self.convergence.panels}
        names = [*plots, *(each for each in self.gallery.names if each != "data")]
        if name not in names:
            message = tr(
                "There is no view “{name}” here. Choose from {names}.",
                name=name,
                names=", ".join(names),
            )
            raise InputError(message)
        return plots.get(name) or self.gallery.view(name)

    def enlarge(self, name: str | None) -> None:
        """Give one of `PLOTS` all the room. Asking again, or for None, restores the others."""
        self.enlarged = None if name == self.enlarged else name
        self._arrange()

    def fill_plots_menu(self, menu: QMenu) -> None:
        """List `PLOTS`, with a tick for each that is on show. The last one can't be unticked."""
        for name, panel in self.panels.items():
            text = tr("The tabs") if name == "tab" else str(panel.title)
            action = add_checkable(menu, text, name in self.chosen, partial(self._toggle, name))
            action.setEnabled(self.chosen != [name])

    def reset_zoom(self) -> None:
        for panel in (*self.gallery.built, *self.convergence.panels):
            panel.reset_zoom()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _toggle(self, name: str) -> None:
        experiment, self.enlarged = self._session.experiment, None
        plots = read_plots(set(experiment.view.plots) ^ {name})
        self._session.edit(experiment.with_view(plots=plots))

    def _arrange(self) -> None:
        shown = self._shown
        self.gallery.current.set_enlarged(self.enlarged == "tab")
        if self._arranged != (arrangement := (shown, self.alone, self.view_state.look)):
            self._arranged = arrangement
            self.gallery.setVisible("tab" in shown)
            self.convergence.offer([name for name in shown if name != "tab"])
            self.rearranged.emit()

    def _adopt(self, panel: Panel) -> None:
        panel.filling_menu.connect(partial(self._add_to_menu, panel))

    def _add_to_menu(self, panel: Panel, menu: QMenu) -> None:
        name = panel.name if panel in self.convergence.panels else "tab"
        menu.addAction(tr("Enlarge or restore"), partial(self.enlarge, name))
        add_submenu(menu, tr("Plots on show"), self.fill_plots_menu)
        self.filling_menu.emit(panel, menu)
