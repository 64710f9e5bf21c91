"""Shows the card of one thing that the user has added to the problem."""

from dataclasses import replace
from functools import partial
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.settings import OneOf, Setting, settings_of, values_of, with_values
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.problems.problem import required
from descent_lab.core.sources.modifier import Modifier, find
from descent_lab.gui.sidebar.card import Card
from descent_lab.gui.sidebar.section import Adjustable, Section


class ModifierCard(Card):
    def __init__(self, section: Section, kind: type[Modifier]) -> None:
        super().__init__(
            section, str(kind.title), str(kind.help), lambda: section.edit(self._without())
        )
        self._kind = kind

    @staticmethod
    def adding(experiment: Experiment, modifier: Modifier) -> Experiment:
        """Return the experiment as it is when the user adds this card."""
        if experiment.runs == Experiment(experiment.source).runs:  # which may no longer run
            experiment = experiment.with_run(0, solver=modifier.solver(experiment.runs[0].solver))
        return replace(experiment.with_modifier(modifier), asked=tuple(settings_of(modifier)))

    @property
    def modifier(self) -> Modifier:
        """Return the modifier with the latest edits."""
        return required(find(self._kind, self.section.experiment.modifiers))

    def adjustables(self) -> dict[str, Adjustable]:
        """Return its settings as they stand."""
        modifier, problem = self.modifier, self.section.setup.problem
        values = values_of(modifier)

        def adjustable(key: str, spec: Setting) -> Adjustable:
            choices, automatic = modifier.choices(key, problem), modifier.automatic(key, problem)
            return Adjustable(
                OneOf(spec.label, spec.help, choices) if choices else spec,
                values[key] if automatic is None else automatic,
                partial(self._asking, key),
                modifier.slider_ends(key, problem),
                is_default=automatic is not None,
            )

        specs = settings_of(modifier)
        return {key: adjustable(key, spec) for key, spec in specs.items() if spec.label}

    @override
    def refresh(self) -> None:
        self.present(self.adjustables())

    def _with(self, key: str, value: Any) -> Experiment:
        return self.section.experiment.with_modifier(with_values(self.modifier, {key: value}))

    def _asking(self, key: str, value: Any) -> Experiment:
        return replace(self._with(key, value), asked=(key,))

    def _without(self) -> Experiment:
        return self.section.experiment.without_modifier(self._kind)
