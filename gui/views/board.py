"""Arranges the current tab beside the live plots."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSplitter
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import PLOTS, read_plots
from descent_lab.gui.model.session import Session
from descent_lab.gui.views.convergence import Convergence
from descent_lab.gui.views.gallery import Gallery
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.menus import add_checkable, add_submenu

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
        if name not in (
            names := [*plots, *(each for each in self.gallery.names if each != "data")]
        ):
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
