"""The panel, the unit that is shown, enlarged and exported."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QToolButton, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import Words, tr
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.tabs import LISTINGS
from descent_lab.gui.widgets.basic import Caption, column, holding, row, tool, with_keys
from descent_lab.gui.widgets.fields import Dropdown
from descent_lab.gui.widgets.menus import add_checkable, menu_tool
from descent_lab.gui.widgets.table import TableView

_HEIGHT_WITH_NUMBERS = 300


class Follower(QWidget):
    """A follower keeps up with the `ViewState`, but only while it can be seen."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self.view_state = view_state
        self._followed_step = -1
        view_state.changed.connect(self.catch_up)
        view_state.moved.connect(self._on_move)

    def follow_result(self) -> None:
        """Show a new result, selection, switch or look."""

    def follow_step(self) -> None:
        """Show a new step."""

    def catch_up(self) -> None:
        """Follow the result and the step, if it is visible."""
        if self.isVisible():
            self.follow_result()
            self.follow_step_again()

    def follow_step_again(self) -> None:
        """Follow the step though it is the same, if it is visible."""
        self._followed_step = -1
        self._on_move()

    def _on_move(self) -> None:
        if self.view_state.step != self._followed_step and self.isVisible():
            self._followed_step = self.view_state.step
            self.follow_step()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.catch_up()


class Panel(Follower):
    """A panel holds one or more plots under a row of options.

    A view is a panel that is listed in `tabs.py`:

        class ResidualsView(Panel):
            name, title = "residuals", tr_lazy("Residuals")

            def __init__(self, session: Session) -> None:
                super().__init__(session)
                self.lay_out({ResidualsPlot(self.view_state): 1}, options=[])
    """

    name: str
    title: Words
    side_by_side: ClassVar[bool] = False
    """Whether its plots stand in a row, and not in a column."""
    shows_runs: ClassVar[bool] = True
    """Whether it draws the runs in their styles, so that a figure needs their legend."""
    stands_alone: ClassVar[bool] = False
    """Whether it has nothing to do with the step, and takes the room of all that does."""
    has_phases: ClassVar[bool] = False
    """Whether `advance` walks through phases, which a presenter's clicker then follows."""

    filling_menu = Signal(object)
    """Its `QMenu` is about to open, and may be added to."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state)
        self.session = session
        self._shares: dict[Plot, int] = {}
        self._conditions: dict[QWidget, Callable[[], object]] = {}
        self._arranged = row(spacing=4) if self.side_by_side else column(spacing=4)
        self._body = column(spacing=2)
        self._under: QWidget | None = None
        self._is_enlarged = self._projects_options = False
        self._caption = Caption()
        self._caption.setMinimumHeight(26)
        self._syncs: list[Callable[[], object]] = []
        self._unzoom = tool(
            tr("Reset zoom"),
            with_keys(tr("Show the whole plot again"), "Ctrl+0"),
            self.reset_zoom,
            "link",
        )
        self._unzoom.hide()

    @property
    def plots(self) -> dict[Plot, int]:
        """Return the plots that suit the result, even while hidden, with their shares of room."""
        return {plot: share for plot, share in self._shares.items() if self._is_wanted(plot)}

    def _is_wanted(self, part: QWidget) -> bool:
        return part not in self._conditions or bool(self._conditions[part]())

    def applies(self, result: Result) -> bool:
        """Return whether it has anything to show for this result. A live plot always has."""
        return self.name not in LISTINGS or bool(LISTINGS[self.name].applies(result))

    @property
    def is_fit_alone(self) -> bool:
        """Return whether it shows a finished fit, with all the room and nothing of the solvers."""
        return False

    @staticmethod
    def report_title(result: Result) -> str:
        """Return the caption of its table, if it belongs in every lab report on this result."""
        return ""

    def caption(self) -> str:
        """Return what a reader needs to know, on the screen and in figures."""
        return ""

    def hint(self) -> str:
        """Return what can be done with the mouse."""
        return ""

    def table(self) -> Table | None:
        """Return its numbers, for the report."""
        return None

    def footnote(self) -> str:
        """Return what the report says under those numbers."""
        return ""

    def prepare_for_export(self) -> None:
        """Begin the work that otherwise waits for it to be looked at."""
        for plot in self.plots:
            plot.placeholder_text()

    @property
    def phase_index(self) -> int:
        """Return the phase that a view with phases is at, from 0."""
        return 0

    @property
    def is_held(self) -> bool:
        """Tell whether it must stay at this phase, since another could answer an open question."""
        return self.has_phases and self.view_state.hidden_after is not None

    def advance(self, steps: int) -> None:
        """Do the view's own main action from the keyboard, forward or back."""

    def lay_out(
        self,
        plots: dict[Plot, int],
        options: Sequence[QWidget],
        lead: QWidget | None = None,
        under: QWidget | None = None,
        under_share: int = 50,
    ) -> None:
        """Arrange the parts. The plots have 100 shares of the height, beside `under_share`."""
        self._under = under
        more = menu_tool("⋯", tr("Zoom, enlarge, copy or export this view."), self._fill_menu)
        self._options = holding(row(*options, spacing=3))
        parts = (lead, self._caption, self._unzoom, self._options, more)
        header = row(*filter(None, parts), spacing=3)
        self._syncs.append(lambda: self._options.setDisabled(self.is_held))
        if lead:
            self._syncs.append(lambda: lead.setDisabled(self.is_held))
            self._caption.setContentsMargins(6, 0, 0, 0)
        for plot, share in plots.items():
            self.add_plot(plot, share)
        self._body.addLayout(self._arranged, 100)
        if under:
            self._body.addWidget(under, under_share)
        whole = column(header, spacing=2)
        whole.addLayout(self._body, 1)
        self.setLayout(whole)

    def put_numbers_beside(self, share: int) -> None:
        """Give the numbers a share of the width beside the plots' 100, or with 0 put them under."""
        way = QBoxLayout.Direction
        self._body.setDirection(way.LeftToRight if share else way.TopToBottom)
        self._body.setSpacing(14 if share else 2)
        self._body.setStretch(1, share)

    def add_plot(self, plot: Plot, share: int) -> None:
        """Give a plot its share of the room, after the others."""
        self._shares[plot] = share
        self._arranged.addWidget(plot, share)
        plot.zoomed.connect(self._offer_reset)

    def copier(self, table: TableView) -> QToolButton:
        return tool(tr("Copy numbers"), tr("Copy the table, at full precision."), table.copy)

    def show_if(self, part: QWidget, condition: Callable[[], object]) -> None:
        """Have a plot or an option on show only while a condition holds."""
        self._conditions[part] = condition

    def checkable(
        self, text: str, tip: str, flip: Callable[[], object], is_on: Callable[[], bool]
    ) -> QToolButton:
        made = tool(text, tip, flip)
        made.setCheckable(True)
        self._syncs.append(lambda: made.setChecked(is_on()))
        return made

    def toggle(
        self, switch: str, text: str, tip: str, default: Callable[[], bool] = lambda: False
    ) -> QToolButton:
        """Return a button that flips a switch of the view state."""
        flip = partial(self.view_state.flip, switch)
        return self.checkable(text, tip, flip, lambda: self.view_state.is_on(switch, default()))

    def switch_menu(self, text: str, switches: Mapping[str, Words], tip: str = "") -> QToolButton:
        """Return a button with a menu of switches, each under its label."""

        def fill(menu: QMenu) -> None:
            for switch, words in switches.items():
                flip = partial(self.view_state.flip, switch)
                add_checkable(menu, str(words), self.view_state.is_on(switch), flip)

        return menu_tool(f"{text} ▾", tip or tr("Add to the selected solver's current step."), fill)

    def chooser(
        self, key: str, name: str, options: Callable[[], dict[str, str]], role: str = "compact"
    ) -> Dropdown:
        """Return a drop-down list, whose value is read with `view_state.chosen`."""
        made = Dropdown(name, name, lambda value: self.view_state.choose(key, value), role)
        self._syncs.append(lambda: made.offer(options(), self.view_state.chosen(key, options())))
        return made

    @override
    def follow_result(self) -> None:
        if self.applies(self.view_state.result):
            is_projected = self.view_state.look.is_projected
            self._options.setVisible(not is_projected or self._projects_options)
            hint = "" if is_projected else self.hint()
            self._caption.say("  ·  ".join(filter(None, [self.caption(), hint])))
            for sync in self._syncs:
                sync()
            for part in self._conditions:
                part.setVisible(self._is_wanted(part))
            self._offer_reset()
            self._offer_numbers()

    def has_numbers(self) -> bool:
        """Return whether the table under the plots has anything to show."""
        return True

    def set_enlarged(self, is_enlarged: bool) -> None:
        """Note whether the user has given it all the room, which always shows its numbers."""
        self._is_enlarged = is_enlarged
        self._offer_numbers()

    def _offer_numbers(self) -> None:
        """Hide the numbers where they would crowd the plot out, until the panel is enlarged."""
        if self._under:
            look = self.view_state.look
            is_high_enough = self.height() >= look.room_for(_HEIGHT_WITH_NUMBERS)
            is_slide = look.is_projected or bool(self.view_state.result.experiment.stages)
            is_wide_enough = self.stands_alone or self.is_fit_alone or not is_slide
            has_room = self._is_enlarged or (is_high_enough and is_wide_enough)
            self._under.setVisible(has_room and self.has_numbers())

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_numbers()

    def reset_zoom(self) -> None:
        for plot in self.plots:
            plot.reset_zoom()

    def zoom(self, factor: float) -> None:
        """Magnify each plot about its centre."""
        for plot in self.plots:
            plot.box.scaleBy((1 / factor, 1 / factor))

    def _offer_reset(self) -> None:
        self._unzoom.setVisible(any(plot.is_zoomed for plot in self.plots))

    def _flip_options(self) -> None:
        self._projects_options = not self._projects_options
        self.catch_up()

    def _fill_menu(self, menu: QMenu) -> None:
        if self.view_state.look.is_projected:
            add_checkable(menu, tr("Show its options"), self._projects_options, self._flip_options)
        menu.addAction(tr("Zoom in"), lambda: self.zoom(1.5))
        menu.addAction(tr("Zoom out"), lambda: self.zoom(1 / 1.5))
        menu.addAction(tr("Reset zoom"), self.reset_zoom)
        menu.addSeparator()
        self.filling_menu.emit(menu)
