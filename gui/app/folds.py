"""Shares the window's height between the plots and the parts that fold away."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSplitter, QToolButton, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.app.headline import Headline
from descent_lab.gui.app.lesson_bar import LessonBar
from descent_lab.gui.sidebar.sliders import Sliders
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.records import Records
from descent_lab.gui.widgets.basic import column, holding, row, tool, with_keys

_SPACING, _SLIDER_ROW = 4, 36
_SLIDERS_WIDTH, _WIDTH_BESIDE_SLIDERS, _WIDE_AND_LOW = 185, 640, 1.5
_SHARE, _SHARE_WHEN_OPENED, _SHARE_FOR_RACE = 0.31, 0.38, 0.46
"""A part that can scroll takes no more of the height than this."""


@dataclass
class Fold:
    """A fold is a part of the window that gives way to the plots."""

    widget: QWidget
    button: QToolButton
    height_within: Callable[[int], int]
    """Given the room, this returns the height that the part takes, which may be more."""
    applies: Callable[[], bool]


class Folds(QWidget):
    """Stacks the notes, the plots, the step and the tables, and folds what does not fit.

    A part that the user opens stays open, and the others make way for it.
    """

    def __init__(
        self,
        headline: Headline,
        bar: LessonBar,
        board: Board,
        sliders: Sliders,
        strip: QWidget,
        records: Records,
    ) -> None:
        super().__init__()
        self._headline, self._board, self._sliders = headline, board, sliders
        self._bar, self._bar_height = bar, 0
        self._records, self._view_state = records, board.view_state
        self.wishes: dict[bool, dict[str, bool]] = {
            False: {},
            True: {"notes": False, "tables": False},
        }
        """What the user opened or folded, the latest last, by whether it is projected."""
        self.parts = {
            "notes": Fold(
                headline.scroller,
                self._button("notes", tr("Notes"), tr("Show or fold the notes"), "H"),
                lambda room: headline.notes_height(room, self.width()),
                lambda: bool(self._view_state.result.experiment.notes.strip()),
            ),
            "step": Fold(
                strip,
                self._button("step", tr("Equations"), tr("Show or fold the current step"), "Q"),
                lambda _: max(strip.minimumHeight(), strip.sizeHint().height()),
                lambda: (
                    board.alone is None and bool(self._view_state.selected or not self._bar_height)
                ),
            ),
            "tables": Fold(
                records,
                self._button("tables", tr("Tables"), tr("Show or fold the tables"), "R"),
                records.wanted_height,
                lambda: board.alone is None,
            ),
        }
        self.buttons = holding(row(*(part.button for part in self.parts.values()), spacing=0))
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.setHandleWidth(_SPACING)
        self._figure = column(board, sliders, spacing=_SPACING, growing=[board])
        self._figure.setAlignment(sliders, Qt.AlignmentFlag.AlignVCenter)
        upper = column(self._figure, strip, spacing=_SPACING, growing=[self._figure])
        self._splitter.addWidget(holding(upper))
        self._splitter.addWidget(records)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.splitterMoved.connect(self._keep_tables_height)
        self._dragged_height: int | None = None
        below = bar, self._splitter
        self.setLayout(column(headline, *below, spacing=_SPACING, growing=below))
        self.setMinimumHeight(board.minimumHeight())  # and not that of what happens to be open
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._share_out)
        outgrown = (part.outgrown for part in (headline, bar, records))
        for signal in (board.rearranged, self._view_state.changed, *outgrown):
            signal.connect(self._soon.start)

    def toggle(self, name: str) -> None:
        self._wished.pop(name, None)
        self._wished[name] = self.parts[name].widget.isHidden()
        self._share_out()

    def catch_up(self) -> None:
        """Share the height out now, if that is due."""
        if self._soon.isActive():
            self._soon.stop()
            self._share_out()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_out()

    @property
    def _wished(self) -> dict[str, bool]:
        return self.wishes[self._view_state.look.is_projected]

    def _button(self, name: str, text: str, tip: str, keys: str) -> QToolButton:
        made = tool(text, with_keys(tip, keys), partial(self.toggle, name), "fold")
        made.setCheckable(True)
        return made

    def _keep_tables_height(self) -> None:
        self._dragged_height = self._records.height()

    def _heights(self, wishes: dict[str, bool], usual_share: float = _SHARE) -> dict[str, int]:
        """Return the height of each part that there is room for."""
        board = self._board
        room = self.height() - self._headline.height_without_notes() - 2 * _SPACING
        room -= self._bar_height
        if self._bar_height:  # a lesson's notes would give its answers away
            wishes = {"notes": False} | wishes
        if self._view_state.result.experiment.assignment:  # its questions are about the results
            wishes = {"step": False} | wishes
        for_plots = board.readable_height(room)
        if not self._sliders.isHidden() and not self._has_sliders_beside:
            # Their first row comes out of the plots' share, or a lesson would lose its notes.
            room -= (taken := self._sliders.sizeHint().height() + _SPACING)
            for_plots -= min(taken, self._view_state.look.room_for(_SLIDER_ROW))
        opened = [name for name in reversed(wishes) if wishes[name]]
        heights: dict[str, int] = {}
        for name in [*opened, *(name for name in self.parts if name not in wishes)]:
            if not (part := self.parts[name]).applies():
                continue
            if name == "tables" and self._dragged_height:
                spare = room - board.minimumHeight() - _SPACING
                height = max(min(self._dragged_height, spare), part.height_within(0))
            else:
                spare = room - (board.minimumHeight() if name in opened else for_plots) - _SPACING
                share = max(usual_share, _SHARE_WHEN_OPENED) if name in opened else usual_share
                height = part.height_within(min(spare, round(share * self.height())))
            if height <= spare:
                heights[name] = height
                room -= height + _SPACING
        return heights

    def _heights_for_race(self, heights: dict[str, int]) -> dict[str, int]:
        """Make room for a race: fold the step, and outside a lesson let the plots take turns."""
        wishes, hides_runs = {"step": False} | self._wished, self._records.hides_runs
        if self._bar_height or not self._sliders.isHidden():  # a lesson is about its steps too
            is_cramped = "tables" in heights and hides_runs(heights["tables"], most_rows=4)
            return self._heights(wishes) if is_cramped else heights
        for wished in (self._wished, wishes):
            if "tables" in heights and hides_runs(heights["tables"]):
                heights = self._heights(wished, _SHARE_FOR_RACE)
        if hides_runs(heights.get("tables", 0)):
            wishes = {"tables": True, "notes": "notes" in heights} | wishes
            opened = self._heights(wishes, _SHARE_FOR_RACE)
            if not hides_runs(opened.get("tables", 0)) and sum(opened.values()) < self.height() / 2:
                return opened
        return heights

    @property
    def _has_sliders_beside(self) -> bool:
        """Tell whether the plots can spare width more easily than height."""
        needed = self._view_state.look.room_for(_WIDTH_BESIDE_SLIDERS) + self._sliders_width
        return self.width() >= max(needed, _WIDE_AND_LOW * self.height())

    @property
    def _sliders_width(self) -> int:
        return round(_SLIDERS_WIDTH * self._view_state.look.scale)

    def _place_sliders(self) -> None:
        is_beside, directions = self._has_sliders_beside, QBoxLayout.Direction
        self._figure.setDirection(directions.LeftToRight if is_beside else directions.TopToBottom)
        self._sliders.set_upright(is_beside)
        self._sliders.setMinimumWidth(self._sliders_width if is_beside else 0)
        self._sliders.setMaximumWidth(self._sliders_width if is_beside else self.maximumWidth())

    def _share_out(self) -> None:
        view = self._board.gallery.current
        has_runs = not (self._bar.is_alone or (self._board.alone == "tab" and view.stands_alone))
        self._headline.legend.setVisible(self._view_state.look.is_projected and has_runs)
        room = QSize(self.width(), self.height() - self._headline.height_without_notes())
        self._bar_height = self._bar.fit(room)
        self._splitter.setHidden(self._bar.is_alone)
        self._place_sliders()
        heights = self._heights_for_race(self._heights(self._wished))
        for name, part in self.parts.items():
            part.widget.setVisible(name in heights)
            part.button.setChecked(name in heights)
            part.button.setVisible(part.applies())
        self._headline.show_notes(heights.get("notes"))
        if tables := heights.get("tables"):
            self._splitter.setSizes([sum(self._splitter.sizes()) - tables, tables])
