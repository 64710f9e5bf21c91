"""The current tab beside the three live plots. Any one of the four can take all the room."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter

from descent_lab.core.basics.errors import InputError
from descent_lab.gui.model.session import Session
from descent_lab.gui.views.convergence import Convergence
from descent_lab.gui.views.gallery import Gallery
from descent_lab.gui.views.panel import Panel


class Board(QSplitter):
    rearranged = Signal()
    wants_copying = Signal(object)
    wants_exporting = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=14)
        self.view_state = session.view_state
        self.gallery, self.convergence = Gallery(session, self._adopt), Convergence(session)
        self.enlarged: int | None = None
        """The place in `panels` of the one that the user gave all the room."""
        self.gallery.turned.connect(self._arrange)
        for part, share in ((self.gallery, 5800), (self.convergence, 4200)):
            self.addWidget(part)
            self.setStretchFactor(self.count() - 1, share // 100)
        self.setSizes([5800, 4200])
        for panel in self.convergence.panels:
            self._adopt(panel)

    @property
    def panels(self) -> list[Panel]:
        return [self.gallery.current, *self.convergence.panels]

    @property
    def alone(self) -> int | None:
        """The place in `panels` of the one that has all the room."""
        is_taken = self.enlarged is None and self.gallery.current.stands_alone
        return 0 if is_taken else self.enlarged

    @property
    def on_show(self) -> list[Panel]:
        return self.panels if self.alone is None else [self.panels[self.alone]]

    def panel(self, name: str) -> Panel:
        plots = {panel.name: panel for panel in self.convergence.panels}
        if name not in (names := [*plots, *self.gallery.names]):
            raise InputError(f"There is no view “{name}” here. Choose from {', '.join(names)}.")
        return plots.get(name) or self.gallery.view(name)

    def enlarge(self, place: int | None) -> None:
        """Asking again for the same one restores the others."""
        self.enlarged = None if place == self.enlarged else place
        self._arrange()

    def _arrange(self) -> None:
        place = self.alone
        self.gallery.setVisible(not place)
        self.convergence.setVisible(place != 0)
        self.convergence.show_only(place - 1 if place else None)
        self.rearranged.emit()

    def reset_zoom(self) -> None:
        for panel in (*self.gallery.built, *self.convergence.panels):
            panel.reset_zoom()

    def _adopt(self, panel: Panel) -> None:
        panel.wants_room.connect(lambda: self.enlarge(self.panels.index(panel)))
        panel.wants_copying.connect(self.wants_copying)
        panel.wants_exporting.connect(self.wants_exporting)
