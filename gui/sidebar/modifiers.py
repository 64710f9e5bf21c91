"""Shows a card for each thing that the user has added to the problem."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.figure_format import RACE
from descent_lab.core.sources.catalogue import MODIFIERS
from descent_lab.core.sources.models.typed_model import TypedModel
from descent_lab.core.sources.modifier import DataModifier, Modifier, find
from descent_lab.gui.sidebar.card import CardList, Offer, add_button
from descent_lab.gui.sidebar.model import ModelCard
from descent_lab.gui.sidebar.modifier_card import ModifierCard
from descent_lab.gui.sidebar.section import Adjustable, Section


def _card_of(kind: type[Modifier]) -> type[ModifierCard]:
    return ModelCard if kind is TypedModel else ModifierCard


class ModifierCards(CardList[ModifierCard]):
    """The problem's cards, which take no room until `add` is used."""

    added = Signal(ModifierCard)

    def __init__(self, section: Section) -> None:
        super().__init__(lambda _, name: _card_of(MODIFIERS[name])(section, MODIFIERS[name]))
        self._section = section
        self.add = add_button(tr("Add a model, a penalty or a constraint."), self._offers)

    def refresh(self) -> None:
        present = self._section.experiment.modifiers
        self.present([name for name, kind in MODIFIERS.items() if find(kind, present)])

    def adjustables(self) -> dict[str, Adjustable]:
        return {key: setting for card in self.cards for key, setting in card.adjustables().items()}

    def _offers(self) -> Iterator[Offer]:
        problem, present = self._section.setup.problem, self._section.experiment.modifiers
        for kind in MODIFIERS.values():
            is_for_other_problems = issubclass(kind, DataModifier) and not problem.observations
            if not (find(kind, present) or is_for_other_problems):
                add = partial(self._add, kind)
                yield Offer(str(kind.title), str(kind.help), add, kind.obstacle(problem))

    def _add(self, kind: type[Modifier]) -> None:
        section = self._section
        modifier = kind.suited_to(section.setup.problem)
        section.edit(_card_of(kind).adding(section.experiment, modifier))
        if not find(kind, section.experiment.modifiers):
            return
        if kind is TypedModel:
            if section.experiment.suggests_race:
                section.session.view_state.choose(RACE, "off")
            section.session.wants_view.emit("fit")
        self.refresh()  # at once, since the typing may begin before the fit ends
        card = next(card for card in self.cards if isinstance(card.modifier, kind))
        card.form.take_keyboard()
        self.added.emit(card)
