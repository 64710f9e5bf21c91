"""The card that the user adds to the sidebar, and the list of such cards."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QToolButton, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.sidebar.form import Form
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.style.look import icon
from descent_lab.gui.widgets.basic import label, say, tool, tooltip
from descent_lab.gui.widgets.layouts import STRETCH, column, discard, row
from descent_lab.gui.widgets.menus import add_submenu, menu_tool

_ALWAYS_SHOWN = 2
"""Sliders among the first so many settings stay on show. The rest wait until set or asked for."""


class _Name(QLabel):
    """It takes a second line only where one would cut it short."""

    @override
    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text()) + QSize(1, 0)


class Card(QFrame):
    """A card is one part of the experiment that the user has added, and can remove.

    class PenaltyCard(Card):
        def __init__(self, section: Section) -> None:
            super().__init__(section, tr("Ridge"), tr("Adds ½λ‖x‖² to f."), self._remove)

        def refresh(self) -> None:
            self.present({"ridge": Adjustable(RIDGE, self._weight(), self._with_weight)})
    """

    def __init__(
        self, section: Section, title: str, tip: str, remove: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.section, self.name, self.form = section, _Name(title, wordWrap=True), Form(section)
        self.name.setTextFormat(Qt.TextFormat.PlainText)
        self.name.setToolTip(tooltip(tip))
        self.name.setMinimumWidth(1)
        self.controls = self.form.controls
        self.more = tool("", tr("Show or fold away the rest of its settings."), self.refresh)
        self.more.setCheckable(True)
        self.more.setIcon(icon("chevron"))
        self.remove = tool("×", tr("Remove {name}.", name=title), remove)
        self._warning = label(role="caution", wrap=True)
        self.header = row(self.name, STRETCH, self.more, self.remove, spacing=0)
        self.body = column(self.header, self._warning, self.form, spacing=3, margins=(9, 6, 6, 7))
        self.setLayout(self.body)

    def refresh(self) -> None:
        """Show the experiment, by calling `present`."""

    def shows_all_settings(self) -> bool:
        """Tell whether the user has asked for the settings that are folded away."""
        return self.more.isChecked()

    def present(self, settings: Mapping[str, Adjustable], warning: str = "") -> None:
        """Show the first sliders and any that the user has set, with the rest folded away."""
        self.form.present(settings)
        # A slider that follows a folded choice belongs to that choice, and folds with it.
        leading = takewhile(
            lambda key: settings[key].slides or not settings[key].is_default, settings
        )
        main = [key for key in islice(leading, _ALWAYS_SHOWN) if settings[key].slides]
        shown = [
            key
            for key, setting in settings.items()
            if key in main or not setting.is_default or self.shows_all_settings()
        ]
        for key, control in self.controls.items():
            control.setVisible(key in shown)
        self.form.setVisible(bool(shown))
        self.more.setVisible(len(settings) > len(main))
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
    """An offer is one entry of an “+ Add” menu. With an `obstacle`, it is off and says why.

    With a `group`, it is listed in the submenu of that name.
    """

    title: str
    tip: str
    add: Callable[[], object]
    obstacle: str | None = None
    group: str = ""


def _list_offers(offers: Iterable[Offer], menu: QMenu) -> None:
    menu.setToolTipsVisible(True)
    for offer in offers:
        text = f"{offer.title}  —  {offer.obstacle}" if offer.obstacle else offer.title
        action = menu.addAction(text, offer.add)
        action.setToolTip(tooltip(offer.obstacle or offer.tip))
        action.setEnabled(not offer.obstacle)


def add_button(tip: str, offers: Callable[[], Iterable[Offer]]) -> QToolButton:
    """Return an “+ Add” button, which asks for its offers each time that it opens."""

    def fill(menu: QMenu) -> None:
        groups: dict[str, list[Offer]] = {"": []}
        for offer in offers():
            groups.setdefault(offer.group, []).append(offer)
        _list_offers(groups.pop(""), menu)
        menu.addSeparator()
        for title, members in groups.items():
            add_submenu(menu, title, partial(_list_offers, members))

    return menu_tool(tr("+ Add"), tip, fill, "link")
