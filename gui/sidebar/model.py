"""Shows the model's card: its formula, and a slider for each parameter."""

import math
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QMenu, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import paragraph, tr
from descent_lab.core.basics.notation import listed, number
from descent_lab.core.basics.settings import Number, values_of
from descent_lab.core.experiment.description import MAX_RUNS, Experiment, Run
from descent_lab.core.formula.names import levels_named
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.scale import visible_changes
from descent_lab.core.solvers.gauss_newton import LevenbergMarquardt
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.models.common_models import COMMON_MODELS
from descent_lab.core.sources.models.typed_model import TypedModel, common_formula, read_as_model
from descent_lab.core.sources.modifier import Modifier, find
from descent_lab.core.sources.renaming import is_gone, renaming
from descent_lab.gui.sidebar.controls import Control
from descent_lab.gui.sidebar.modifier_card import ModifierCard
from descent_lab.gui.sidebar.objective import MathsLabel
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import check, column, discard, label, row, say, without_mnemonics
from descent_lab.gui.widgets.menus import menu_tool

_REACHES = 6
"""A slider runs so many plainly visible changes to either side of the best fit."""
_LONG_NAME = 64
"""In pixels. Longer names stand above their sliders."""
_EQUATION_WIDTH = 250


@dataclass(frozen=True)
class _Parameter(Number):
    """A parameter's slider keeps as many digits as its range needs, as for a peak at 1950.5."""

    decimals: int = 3

    @override
    def rounded(self, value: float) -> float:
        return round(value, self.decimals)


class ParameterRow(QWidget):
    """Sets one parameter's start, or the value that it is held at."""

    def __init__(self, card: "ModelCard", name: str, setting: Adjustable, name_width: int) -> None:
        super().__init__()
        self.spec = setting.spec
        self.control = Control(card.section, self.spec, partial(card.with_value, name), slides=True)
        self.control.name.setMinimumWidth(min(name_width, _LONG_NAME))
        tip = tr("Keep {name} at this value, and fit the others.", name=name)
        self.hold = check(tr("hold"), tip, partial(card.hold, name))
        line = row(self.control, self.hold, spacing=6)
        line.setStretch(0, 1)
        if name_width > _LONG_NAME:
            self.control.set_stacked(True)
            line.setAlignment(self.hold, Qt.AlignmentFlag.AlignBottom)
            self.hold.setMinimumHeight(self.control.input.sizeHint().height())
        self.setLayout(line)

    def present(self, setting: Adjustable, is_held: bool) -> None:
        self.control.present(setting.value, ends=setting.ends)
        self.hold.setChecked(is_held)


class ModelCard(ModifierCard):
    """Lists every name that was taken as an unknown, so a misspelt column stands out."""

    def __init__(self, section: Section, kind: type[Modifier]) -> None:
        super().__init__(section, kind)
        self.rows: dict[str, ParameterRow] = {}
        self._ends: dict[str, tuple[float, float]] = {}
        self._ends_are_for: object = None
        self._dropped: dict[tuple[Modifier, ...], list[str]] = {}
        """The holds, bounds and constraints that an edit removed, by what it left."""
        self.common = menu_tool(tr("Common") + " ▾", tr("Pick a common model."), self._list, "link")
        self.header.insertWidget(1, self.common)
        self.unknowns, self._rows = label(role="muted", wrap=True), column(spacing=3)
        name = tr("The model as it was understood")
        self.equation = MathsLabel(section.session.view_state, _EQUATION_WIDTH, name)
        self.reading = label(role="muted", wrap=True)
        for part in (self.equation, self.reading, self.unknowns):
            self.body.addWidget(part)
        self.body.addLayout(self._rows)

    @staticmethod
    @override
    def adding(experiment: Experiment, modifier: Modifier) -> Experiment:
        if experiment.runs == Experiment(experiment.source).runs:  # which would stall on a curve
            experiment = experiment.with_run(0, solver=LevenbergMarquardt.name)
        solvers = [run.solver for run in experiment.runs]
        if LevenbergMarquardt.name not in solvers and len(solvers) < MAX_RUNS:
            experiment = experiment.adding(Run(LevenbergMarquardt.name))
        return _afresh(experiment.with_modifier(modifier))

    @override
    def adjustables(self) -> dict[str, Adjustable]:
        # A saved slider's name is in ASCII.
        return {
            f"start_{name if name.isascii() and name.isidentifier() else place}": replace(
                setting, spec=replace(setting.spec, label=self._title_of(name))
            )
            for place, (name, setting) in enumerate(self._parameters().items())
        }

    @override
    def refresh(self) -> None:
        setup = self.section.setup
        remarks = setup.reference.remarks if setup.reference and setup.problem.curve else ()
        modifiers = self.section.experiment.modifiers
        if dropped := self._dropped.get(modifiers):
            gone = tr("Removed with the old names: {entries}.", entries="; ".join(dropped))
            remarks = (gone, *remarks)
        shown = super().adjustables()
        if not values_of(self.modifier)["long_search"]:  # a link offers it, after a miss
            shown.pop("long_search", None)
        self.present(shown, paragraph(remarks))
        self._present_reading()
        settings, held = self._parameters(), self._held
        if [each.spec for each in self.rows.values()] != [each.spec for each in settings.values()]:
            for old in self.rows.values():
                discard(old)
            metrics = QFontMetrics(self.section.session.view_state.look.font())
            width = max(map(metrics.horizontalAdvance, settings), default=0) + 2
            self.rows = {name: ParameterRow(self, name, settings[name], width) for name in settings}
            for new in self.rows.values():
                self._rows.addWidget(new)
        for name, setting in settings.items():
            self.rows[name].present(setting, name in held)
        heading = tr("Unknowns, and where they start:")
        if setup.is_start_from_minimum:
            heading = tr("Unknowns, and a rough start made from x*:")
        say(self.unknowns, heading if settings else "")

    def _present_reading(self) -> None:
        data = self.section.setup.problem.observations
        reading, sentences = data.reading if data else None, []
        if reading:
            self.equation.present(reading.markup)
            sentences.append(tr("Data, in bold: {columns}.", columns=", ".join(reading.columns)))
        if reading and reading.clauses:
            sentences.append(tr("Here {clauses}.", clauses=listed(reading.clauses, 12)))
        self.equation.setVisible(bool(reading))
        say(self.reading, paragraph(sentences))

    def with_value(self, name: str, value: float) -> Experiment:
        """Return the experiment with a parameter starting at this value, or held at it."""
        if name in self._held:
            return self._holding(self._held | {name: value}, self._typed)
        return replace(self.section.experiment, start=self._typed | {name: value})

    def hold(self, name: str, is_held: bool) -> None:
        """Hold a parameter as it was typed or else as it was fitted, or let it vary from there."""
        held, typed, setup = self._held, self._typed, self.section.setup
        value = {name: self._values[name]}
        if setup.reference and name in setup.problem.names and name not in typed:
            fitted = setup.problem.reported(setup.reference.x)
            value = {name: float(fitted[setup.problem.names.index(name)])}
        if is_held:
            held, typed = held | value, {key: typed[key] for key in typed if key != name}
        else:
            held, typed = {key: held[key] for key in held if key != name}, typed | value
        self.section.edit(self._holding(held, typed))

    @property
    def _model(self) -> Model | None:
        """Return the model on show, which for a moment is not the one that was just typed."""
        data = self.section.setup.problem.observations
        return data.typed_model if data else None

    @property
    def _held(self) -> dict[str, float]:
        fixed = values_of(self.modifier)["fixed"]
        names = self._model.parameters if self._model else ()
        held = {each: value for name, value in fixed for each in levels_named(name, names)}
        return held | {name: value for name, value in fixed if not levels_named(name, names)}

    @property
    def _typed(self) -> dict[str, float]:
        """Return the starting values that the user has chosen, by name."""
        start, setup = self.section.experiment.start, self.section.setup
        if isinstance(start, dict):
            return start
        if start == "default":
            return {}
        return dict(zip(setup.problem.names, setup.start.tolist(), strict=True))

    @property
    def _values(self) -> dict[str, float]:
        setup, model = self.section.setup, self._model
        shown = dict(zip(setup.problem.names, setup.start.tolist(), strict=True))
        return (model.held if model else {}) | shown | self._typed | self._held

    def _title_of(self, name: str) -> str:
        return name if name in self._held else tr("start {name}", name=name)

    def _parameters(self) -> dict[str, Adjustable]:
        if (model := self._model) is None:
            return {}
        about = model.text, self.section.session.view_state.result.experiment.source.paths
        if about != self._ends_are_for:
            self._ends, self._ends_are_for = self._ends_around_the_fit(), about
        settings, values = {}, self._values
        for name in model.parameters:
            value = values[name]
            half = abs(value) or 1.0
            low, high = self._ends.setdefault(name, (value - half, value + half))
            decimals = 2 - math.floor(math.log10(high - low))
            tip = tr("Where {name} starts, or the value that it is held at.", name=name)
            spec, change = _Parameter(name, tip, decimals=decimals), partial(self.with_value, name)
            settings[name] = Adjustable(spec, value, change, (min(low, value), max(high, value)))
        return settings

    def _ends_around_the_fit(self) -> dict[str, tuple[float, float]]:
        setup = self.section.setup
        x, design = setup.reference.x if setup.reference else setup.start, setup.problem.design
        halves = 2 * abs(x)
        if design and setup.problem.curve:
            halves = _REACHES * visible_changes(design.residuals, x)
        return {
            name: (centre - half, centre + half)
            for name, centre, half in zip(setup.problem.names, x.tolist(), halves, strict=True)
            if centre - half < centre + half < math.inf
        }

    def _holding(self, held: dict[str, float], typed: dict[str, float]) -> Experiment:
        return replace(super()._with("fixed", tuple(held.items())), start=typed or "default")

    @override
    def _with(self, key: str, value: str) -> Experiment:
        if key != "model":
            return super()._with(key, value)
        return self._with_model(TypedModel(value, fixed=tuple(self._held.items())))

    def _with_model(self, model: TypedModel) -> Experiment:
        before, problem = values_of(self.modifier)["model"], self.section.setup.problem
        names = renaming(before, model.model, partial(read_as_model, problem))
        asked = self.section.experiment.with_modifier(model)
        followed = asked.renamed(names, problem)
        limits = find(Constraints, asked.modifiers) or Constraints()
        held = (f"{name} = {number(value)}" for name, value in model.fixed)
        typed = (*held, *limits.bounds, *limits.subject_to)
        self._dropped[followed.modifiers] = [text for text in typed if is_gone(text, names)]
        return _afresh(followed)

    @override
    def _without(self) -> Experiment:
        return self._with_model(TypedModel()).without_modifier(TypedModel)

    def _list(self, menu: QMenu) -> None:
        for name, common in COMMON_MODELS.items():
            formula = common_formula(name, self.section.setup.problem)
            pick = partial(self.section.edit, self._with_model(TypedModel(formula)), None)
            menu.addAction(f"{common.title}\t{without_mnemonics(formula)}", pick)


def _afresh(experiment: Experiment) -> Experiment:
    """Return the experiment without its start, which was for other unknowns."""
    return replace(experiment, start="default")
