"""One or more plots under a row of options: the unit that is shown, enlarged and exported."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.widgets.basic import Caption, Dropdown, column, menu_tool, row, tool
from descent_lab.gui.widgets.table import TableView


class Follower(QWidget):
    """A widget that keeps up with the stage only while it can be seen."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self.view_state = view_state
        self._followed_step = -1
        view_state.changed.connect(self.catch_up)
        view_state.moved.connect(self._on_move)

    def follow_result(self) -> None: ...

    def follow_step(self) -> None: ...

    def catch_up(self) -> None:
        if self.isVisible():
            self.follow_result()
            self._followed_step = -1
            self._on_move()

    def _on_move(self) -> None:
        if self.view_state.step != self._followed_step and self.isVisible():
            self._followed_step = self.view_state.step
            self.follow_step()

    def showEvent(self, event: QShowEvent) -> None:
        self.catch_up()


class Panel(Follower):
    name: str
    title: str
    side_by_side: ClassVar[bool] = False
    """How its plots are arranged in a figure."""
    stands_alone: ClassVar[bool] = False
    """Whether it has nothing to do with the step, and takes the room of all that does."""

    wants_room = Signal(object)
    wants_copying = Signal(object)
    wants_exporting = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state)
        self.session = session
        self.plots: dict[Plot, int] = {}
        """Each with its share of the room."""
        self._under: QWidget | None = None
        self._caption = Caption()
        self._caption.setMinimumHeight(26)
        self._syncs: list[Callable[[], object]] = []
        self._unzoom = tool(
            "Reset zoom", "Show the whole plot again (Ctrl+0)", self.reset_zoom, "link"
        )
        self._unzoom.hide()

    @staticmethod
    def applies(result: Result) -> bool:
        return True

    @staticmethod
    def leads(result: Result) -> bool:
        """Whether to open on it, when the experiment names no tab."""
        return False

    @staticmethod
    def report_title(result: Result) -> str:
        """The heading of its section, if the lab report has one for it."""
        return ""

    def caption(self) -> str:
        """What a reader needs to know, on the screen and in figures."""
        return ""

    def hint(self) -> str:
        """What can be done with the mouse."""
        return ""

    def table(self) -> Table | None:
        """Its numbers, for the report."""
        return None

    def footnote(self) -> str:
        """What the report says under those numbers."""
        return ""

    def prepare_for_export(self) -> None:
        """Begin the work that otherwise waits for it to be looked at."""
        for plot in self.plots:
            plot.placeholder_text()

    def advance(self, steps: int) -> None:
        """Its own main action, for the keyboard, forward or back."""

    def lay_out(
        self,
        plots: dict[Plot, int],
        options: Sequence[QWidget],
        lead: QWidget | None = None,
        under: QWidget | None = None,
        under_share: int = 50,
    ) -> None:
        """The plots have 100 shares of the height, and `under` at most those given."""
        self.plots, self._under = plots, under
        more = menu_tool("⋯", "Zoom, enlarge, copy or export this view.", self._fill_menu)
        header = row(*filter(None, [lead]), self._caption, self._unzoom, *options, more, spacing=3)
        self._caption.setContentsMargins(6 * bool(lead), 0, 0, 0)
        arranged, whole = (
            (row if self.side_by_side else column)(spacing=4),
            column(header, spacing=2),
        )
        for plot, share in plots.items():
            arranged.addWidget(plot, share)
            plot.zoomed.connect(self._offer_reset)
        whole.addLayout(arranged, 100)
        if under:
            whole.addWidget(under, under_share)
        self.setLayout(whole)

    def copier(self, table: TableView) -> QToolButton:
        return tool("Copy numbers", "Copy the table, at full precision.", table.copy)

    def toggle(self, switch: str, text: str, tip: str, default: bool = False) -> QToolButton:
        return self.toggle_of(lambda: (switch, default), text, tip)

    def toggle_of(self, which: Callable[[], tuple[str, bool]], text: str, tip: str) -> QToolButton:
        """`which` gives the switch that it stands for just now, and that switch's default."""
        made = tool(text, tip, lambda: self.view_state.flip(which()[0]))
        made.setCheckable(True)
        self._syncs.append(lambda: made.setChecked(self.view_state.is_on(*which())))
        return made

    def switch_menu(self, text: str, switches: dict[str, str]) -> QToolButton:
        def fill(menu: QMenu) -> None:
            for switch, words in switches.items():
                action = menu.addAction(words, partial(self.view_state.flip, switch))
                action.setCheckable(True)
                action.setChecked(self.view_state.is_on(switch))

        return menu_tool(f"{text} ▾", f"{text} for the selected solver's current step.", fill)

    def chooser(
        self, key: str, name: str, options: Callable[[], dict[str, str]], role: str = "compact"
    ) -> Dropdown:
        """Read its value with `stage.chosen`."""
        made = Dropdown(name, name, lambda value: self.view_state.choose(key, value), role)
        self._syncs.append(lambda: made.offer(options(), self.view_state.chosen(key, options())))
        return made

    def follow_result(self) -> None:
        if self.applies(self.view_state.result):
            hint = "" if self.view_state.look.is_projected else self.hint()
            self._caption.say("  ·  ".join(filter(None, [self.caption(), hint])))
            for sync in self._syncs:
                sync()
            self._offer_numbers()

    def has_numbers(self) -> bool:
        return True

    def _offer_numbers(self) -> None:
        """On a projector they would crowd the plot out, unless the panel is enlarged."""
        if self._under:
            has_room = (
                not self.view_state.look.is_projected or self.width() > 0.8 * self.window().width()
            )
            self._under.setVisible(has_room and self.has_numbers())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_numbers()

    def reset_zoom(self) -> None:
        for plot in self.plots:
            plot.reset_zoom()

    def zoom(self, factor: float) -> None:
        for plot in self.plots:
            plot.box.scaleBy((1 / factor, 1 / factor))

    def _offer_reset(self) -> None:
        self._unzoom.setVisible(any(plot.is_zoomed for plot in self.plots))

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Zoom in", lambda: self.zoom(1.5))
        menu.addAction("Zoom out", lambda: self.zoom(1 / 1.5))
        menu.addAction("Reset zoom", self.reset_zoom)
        menu.addSeparator()
        menu.addAction("Enlarge or restore", lambda: self.wants_room.emit(self))
        menu.addAction("Copy as a picture", lambda: self.wants_copying.emit(self))
        menu.addAction("Export…", lambda: self.wants_exporting.emit(self))
