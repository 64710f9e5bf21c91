"""Shows a set of settings with a control for each, alone or on a card that the user adds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtWidgets import QFrame, QGridLayout, QMenu, QToolButton, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.sidebar.controls import Control, Field, TextField
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import column, discard, label, row, say, tool, tooltip
from descent_lab.gui.widgets.menus import menu_tool


class Form(QWidget):
    """A form keeps each control for as long as its setting lasts, so that a drag carries on."""

    def __init__(self, section: Section, columns: int = 1) -> None:
        super().__init__()
        self._section, self._columns = section, 0
        self._settings: Mapping[str, Adjustable] = {}
        self.controls: dict[str, Control] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(28)
        self._grid.setVerticalSpacing(3)
        self.set_columns(columns)

    def set_columns(self, columns: int) -> None:
        if columns != self._columns:
            for place in range(max(columns, self._columns)):
                self._grid.setColumnStretch(place, 1 if place < columns else 0)
            self._columns = columns
            self._place_controls()

    def present(self, settings: Mapping[str, Adjustable]) -> None:
        """Show these settings, in their order."""
        before, self._settings = self._settings, settings
        is_rearranged = list(before) != list(settings)
        for key in before:
            if key not in settings or settings[key].spec != before[key].spec:
                is_rearranged = True
                self._grid.removeWidget(self.controls[key])
                discard(self.controls.pop(key))
        for key, setting in settings.items():
            if key not in self.controls:
                change = partial(self._change, key)
                self.controls[key] = Control(
                    self._section, setting.spec, change, setting.slides, setting.has_default
                )
            self.controls[key].present(setting.value, setting.is_default, setting.ends)
        if is_rearranged:
            self._place_controls()

    def take_keyboard(self) -> None:
        """Select its first field, if it has one, or what is typed next would act as shortcuts."""
        inputs = (self.controls[key].input for key in self._settings)
        if field := next((each for each in inputs if isinstance(each, TextField | Field)), None):
            field.setFocus()
            field.selectAll()

    def _place_controls(self) -> None:
        for place, key in enumerate(self._settings):
            self._grid.addWidget(self.controls[key], *divmod(place, self._columns))

    def _change(self, key: str, value: Any) -> Experiment:
        return self._settings[key].change(value)


class Card(QFrame):
    """A card is one part of the experiment that the user has added, and can remove."""

    def __init__(
        self, section: Section, title: str, tip: str, remove: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.section, self.name, self.form = section, label(title, wrap=True), Form(section)
        self.name.setToolTip(tooltip(tip))
        self.controls = self.form.controls
        self.remove = tool("×", tr("Remove {name}.", name=title), remove)
        self._warning = label(role="caution", wrap=True)
        self.header = row(self.name, self.remove, spacing=0)
        self.header.setStretchFactor(self.name, 1)
        self.body = column(self.header, self._warning, self.form, spacing=3, margins=(9, 6, 6, 7))
        self.setLayout(self.body)

    def refresh(self) -> None:
        """Show the experiment, by calling `present`."""

    def present(self, settings: Mapping[str, Adjustable], warning: str = "") -> None:
        self.form.present(settings)
        say(self._warning, warning)


C = TypeVar("C", bound=Card)


class CardList(QWidget, Generic[C]):
    """A card list has a card for each kind that it is given, made by `make(place, kind)`."""

    def __init__(self, make: Callable[[int, str], C]) -> None:
        super().__init__()
        self._make, self._column = make, column()
        self._kinds: list[str] = []
        self.cards: list[C] = []
        self.setLayout(self._column)

    def present(self, kinds: Sequence[str]) -> None:
        """Keep the cards that still match, make the rest, and refresh them all."""
        while self._kinds != list(kinds[: len(self._kinds)]):
            self._kinds.pop()
            discard(self.cards.pop())
        for kind in kinds[len(self._kinds) :]:
            self.cards.append(self._make(len(self.cards), kind))
            self._kinds.append(kind)
            self._column.addWidget(self.cards[-1])
        for card in self.cards:
            card.refresh()
        self.setVisible(bool(kinds))


class Offer(NamedTuple):
    """An offer is one entry of an “+ Add” menu. An `obstacle` turns it off, and is its tip.

    With a `group`, it is listed in the submenu of that name.
    """

    title: str
    tip: str
    add: Callable[[], object]
    obstacle: str | None = None
    group: str = ""


def add_button(tip: str, offers: Callable[[], Iterable[Offer]]) -> QToolButton:
    """Return an “+ Add” button, which asks for its offers each time that it opens."""

    def fill(menu: QMenu) -> None:
        groups = {"": menu}
        for offer in offers():
            if offer.group not in groups:
                if len(groups) == 1:
                    menu.addSeparator()
                groups[offer.group] = QMenu(offer.group, menu, toolTipsVisible=True)
                menu.addMenu(groups[offer.group])
            action = groups[offer.group].addAction(offer.title, offer.add)
            action.setToolTip(tooltip(offer.obstacle or offer.tip))
            action.setEnabled(not offer.obstacle)

    return menu_tool(tr("+ Add"), tip, fill, "link")
