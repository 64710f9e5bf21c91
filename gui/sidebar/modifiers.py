"""This module shows a card for each thing that the user has added to the problem."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import OneOf, Setting, settings_of, values_of, with_values
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.problems.catalogue import MODIFIERS
from descent_lab.core.problems.modifier import Modifier, find
from descent_lab.core.problems.problem import required
from descent_lab.gui.sidebar.card import Card, CardList, Offer, add_button
from descent_lab.gui.sidebar.section import Adjustable, Section


class ModifierCard(Card):
    """This card edits one modifier, with a control for each of its settings."""

    def __init__(self, section: Section, kind: type[Modifier]) -> None:
        super().__init__(section, str(kind.title), str(kind.help), self._remove)
        self._kind = kind

    @property
    def modifier(self) -> Modifier:
        """Return the modifier with the latest edits."""
        return required(find(self._kind, self.section.experiment.modifiers))

    def adjustables(self) -> dict[str, Adjustable]:
        """Return its settings as they stand."""
        modifier, problem = self.modifier, self.section.setup.problem
        values = values_of(modifier)

        def offered(key: str, spec: Setting) -> Setting:
            choices = modifier.choices(key, problem)
            return OneOf(spec.label, spec.help, choices) if choices else spec

        return {
            key: Adjustable(
                offered(key, spec),
                values[key],
                partial(self._with, key),
                modifier.slider_ends(key, problem),
            )
            for key, spec in settings_of(modifier).items()
            if spec.label
        }

    @override
    def refresh(self) -> None:
        self.present(self.adjustables())
        self.more.hide()

    def _with(self, key: str, value: Any) -> Experiment:
        return self.section.experiment.with_modifier(with_values(self.modifier, {key: value}))

    def _remove(self) -> None:
        experiment = self.section.experiment
        kept = tuple(other for other in experiment.modifiers if other is not self.modifier)
        self.section.edit(replace(experiment, modifiers=kept))


class ModifierCards(CardList[ModifierCard]):
    """These are the problem's cards, which take no room until `add` is used."""

    def __init__(self, section: Section) -> None:
        super().__init__(lambda _, name: ModifierCard(section, MODIFIERS[name]))
        self._section = section
        self.add = add_button(tr("Add a model, a penalty or a constraint."), self._offers)

    def refresh(self) -> None:
        """Show a card for each of the experiment's modifiers."""
        present = self._section.experiment.modifiers
        self.present([name for name, kind in MODIFIERS.items() if find(kind, present)])
        self.add.setEnabled(len(self.cards) < len(MODIFIERS))

    def adjustables(self) -> dict[str, Adjustable]:
        """Return every card's settings, by key."""
        return {key: setting for card in self.cards for key, setting in card.adjustables().items()}

    def _offers(self) -> Iterator[Offer]:
        problem, present = self._section.setup.problem, self._section.experiment.modifiers
        for kind in MODIFIERS.values():
            if not find(kind, present):
                add = partial(self._add, kind)
                yield Offer(str(kind.title), str(kind.help), add, kind.obstacle(problem))

    def _add(self, kind: type[Modifier]) -> None:
        section = self._section
        section.edit(section.experiment.with_modifier(kind.suited_to(section.setup.problem)))
