"""The immutable description of all that the user has set up."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, example_words, tr, tr_lazy
from descent_lab.core.basics.settings import (
    NamedValues,
    Number,
    Numbers,
    OneOf,
    Setting,
    Text,
    flag,
    read_settings,
    setting,
    settings_of,
    variants_of,
    with_values,
)
from descent_lab.core.basics.stored import one_of
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.experiment.assignment import Assignment
from descent_lab.core.experiment.figure_format import RACE, FigureFormat
from descent_lab.core.experiment.questions import Question
from descent_lab.core.experiment.rules import Rules
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.solvers.base import Solver
from descent_lab.core.sources.catalogue import MODIFIERS
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.data_options import CHOICES, FORMATS
from descent_lab.core.sources.modifier import Modifier, find
from descent_lab.core.sources.renaming import Renaming
from descent_lab.core.sources.source import Source
from descent_lab.core.user_solvers.file import SolverFile
from descent_lab.core.user_solvers.solver import Origin

MAX_RUNS = 24
PLOTS = ("tab", "objective", "change", "error")
WRITE_UP = ("student_name", "student_number", "date", "analysis", "conclusion")
"""These settings are the student's own part of the lab report."""
_COMPUTED_FROM = ("source", "runs", "rules", "start", "modifiers", "seed", "batch_size", "exact")
_STAGED = (*_COMPUTED_FROM, "axes", "view")
"""Each stage of a lesson has its own of these, and shares the rest."""
NAMED_STARTS = ("default", "zero", "random")
START_POINT = Numbers(
    tr_lazy("The start"), tr_lazy("x₀, one value for each unknown."), Number("", "")
)

_SLIDER = re.compile(r"solver\.(?P<run>0|[1-9][0-9]?)\.\w+|problem\.\w+|batch_size")
_VARIABLE = re.compile(r"(?!(?:inf|infinity|nan)$)[^\W\d][^,;，；]*", re.IGNORECASE)

Start = str | tuple[float, ...] | dict[str, float]
"""One of `NAMED_STARTS`, a variable's name, a value for each unknown, or some values by name."""


@dataclass(frozen=True)
class Run:
    solver: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Only those that the user chose. The others follow the problem."""
    rules: Rules | None = None
    """Its own rules, in place of the experiment's."""
    colour: int = 0
    shown: bool = True
    origin: Origin | None = None
    """Where the solver comes from, if it is the user's own."""

    @property
    def kind(self) -> type[Solver[Any]]:
        return self.origin.kind(self.solver) if self.origin else SOLVERS[self.solver]

    @property
    def solver_file(self) -> SolverFile | None:
        return self.origin if isinstance(self.origin, SolverFile) else None


@dataclass(frozen=True)
class View:
    tab: str = ""
    step: int | None = None
    """None plays from the start."""
    switches: frozenset[str] = frozenset()
    """The display options that differ from their defaults."""
    selected: int = 0
    """The place of the run whose steps are explained."""
    plots: tuple[str, ...] = PLOTS
    """Those of `PLOTS` that are on show."""
    sliders: tuple[str, ...] = ()
    """The settings that stand with the figure, such as `solver.0.learning_rate`."""


@dataclass(frozen=True)
class Stage:
    """A stage of a lesson says one thing, about a scene of its own."""

    say: str
    scene: "Experiment"
    """What it shows. While it is on show, the experiment itself stands for this."""
    until: int | None = None
    """The step at which it rests, or asks. None is the last."""
    has_plots: bool = True
    question: Question | None = None
    why: str = ""
    then: int | None = None
    """The step at which it rests once its question is answered."""

    @property
    def rest(self) -> int | None:
        """Return the step at which it is left. None is the last."""
        if not (self.question and self.question.hides_the_runs):
            return self.until
        is_one_step = self.then is None and self.question.kind == "next"
        return (self.until or 0) + 1 if is_one_step else self.then

    def checked(self, usual_step: int = 0) -> Self:
        """Return the stage with a step to stand at and a plot to click on, where it needs them."""
        stage, kind = self, self.question.kind if self.question else ""
        if kind in ("next", "goal") and not self.has_plots:
            raise InputError(tr("This kind of question needs the plots."))
        if self.until is None and not (kind in ("", "goal") and self.has_plots):
            stage = replace(stage, until=usual_step)
        if self.then is not None and self.then < (stage.until or 0):
            raise InputError(tr("It can't play on to a step before the one at which it asks."))
        if kind == "next":
            plots = read_plots({"tab", *self.scene.view.plots})
            stage = replace(stage, scene=self.scene.with_view(tab="path", plots=plots))
        return stage


@np.errstate(all="ignore")
def _draws_nothing(experiment: "Experiment", problem: Problem) -> str | None:
    start, objective = experiment.start, problem.objective
    sizes = [run.settings.get("batch_size", experiment.batch_size) for run in experiment.runs]
    if start == "random" or any(0 < size < (problem.rows or 0) for size in sizes):
        return None
    if start == "default" or isinstance(start, dict):
        own = problem.default_start(0)
        # Where the nearest feasible point is outside f's domain, another start is drawn.
        has_domain = objective.proximal and (problem.surface or problem.curve)
        is_lost = has_domain and not (
            np.isfinite(objective.value(x := objective.proximal_step(own, 0.0)))
            and np.isfinite(objective.gradient(x)).all()
        )
        if is_lost or not np.array_equal(own, problem.default_start(1)):
            return None
    return tr("It is for a random start or mini-batches, and there are neither.")


def _has_no_batches(experiment: "Experiment", problem: Problem) -> str | None:
    return None if problem.rows else tr("This problem has no data rows to draw batches from.")


def _is_not_direct(experiment: "Experiment", problem: Problem) -> str | None:
    if problem.linear and problem.objective.is_quadratic and not problem.composition:
        return None
    return tr("A direct method solves linear least squares, with no penalty or constraints.")


@dataclass(frozen=True)
class Experiment:
    """An experiment is a problem, the runs on it, their rules and start, and the view of them."""

    source: Source
    runs: tuple[Run, ...] = (Run("steepest-descent"),)
    rules: Rules = field(default_factory=lambda: {"steps": 1000})
    start: Start = "default"
    view: View = field(default_factory=View)
    figure: FigureFormat = field(default_factory=FigureFormat, kw_only=True)
    modifiers: tuple[Modifier, ...] = field(default=(), kw_only=True)
    """What the user has added to the problem: at most one of each kind, in the order listed."""
    asked: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    """The options that have just been given. Unlike saved keys, they are refused if idle."""
    stages: tuple[Stage, ...] = field(default=(), kw_only=True)
    stage: int = field(default=0, kw_only=True)
    """The place of the stage that it now is."""
    assignment: Assignment | None = field(default=None, kw_only=True)
    paper: "Experiment | None" = field(default=None, kw_only=True)
    """The assignment's experiment as it was set. While it is being set, this one stands for it."""
    title: str = setting(Text(tr_lazy("Title"), tr_lazy("The name of this experiment.")), "")
    notes: str = setting(Text(tr_lazy("Notes"), tr_lazy("What to watch, and what to try.")), "")
    student_name: str = setting(
        Text(tr_lazy("Your name"), tr_lazy("Your name, for the report.")), ""
    )
    student_number: str = setting(
        Text(tr_lazy("Student number"), tr_lazy("Your number, for the report.")), ""
    )
    date: str = setting(Text(tr_lazy("Date"), tr_lazy("The report's date, if not today.")), "")
    analysis: str = setting(
        Text(tr_lazy("Analysis"), tr_lazy("What the results show, for the report.")), ""
    )
    conclusion: str = setting(
        Text(tr_lazy("Conclusion"), tr_lazy("What you conclude, for the report.")), ""
    )
    example: str = setting(Text("", ""), "")
    """The name of the shipped example that it began as, until it is given a title of its own."""
    axes: str = setting(Text("", ""), "")
    """The two parameters of a curve that its paths are drawn over, as in "a,k"."""
    seed: int = setting(
        Number(
            tr_lazy("Seed"),
            tr_lazy("For random starts and batches."),
            0,
            2**32,
            whole=True,
            metavar="N",
            idle=_draws_nothing,
        ),
        0,
    )
    batch_size: int = setting(
        Number(
            tr_lazy("Batch size"),
            tr_lazy("Data rows in each step. 0 uses them all."),
            0,
            whole=True,
            metavar="N",
            idle=_has_no_batches,
        ),
        0,
    )
    exact: str = setting(
        OneOf(
            tr_lazy("Method"), tr_lazy("What supplies x*."), ("auto", *METHODS), idle=_is_not_direct
        ),
        "auto",
    )

    @property
    def paths(self) -> tuple[Path, ...]:
        """Return the files on disk that performing it reads."""
        origins = filter(None, (run.origin for run in self.runs))
        return (*self.source.paths, *(path for origin in origins for path in origin.paths))

    @property
    def shown_title(self) -> str:
        """Return the title, which for an example is in the current language."""
        return example_words(self.title) if self.example else self.title

    @property
    def shown_notes(self) -> str:
        """Return the notes, which are in the current language while they are an example's."""
        return example_words(self.notes)

    def with_words(self, title: str, notes: str) -> Self:
        title = self.title if title == self.shown_title else title
        notes = self.notes if notes == self.shown_notes else notes
        example = self.example if title == self.title else ""
        return replace(self, title=title, notes=notes, example=example)

    @property
    def data(self) -> Data | None:
        return self.source if isinstance(self.source, Data) else None

    @property
    def suggests_race(self) -> bool:
        """Say whether it is set up to watch solvers at work, and not only for what they find."""
        view = self.view
        has_step_axis = any(switch.startswith("step-axis=") for switch in view.switches)
        has_live_plots = view.plots not in (PLOTS, PLOTS[:1])
        return len(self.runs) > 1 or bool(view.sliders) or has_live_plots or has_step_axis

    @property
    def scene(self) -> "Experiment":
        """Return the part of it that is a stage's own."""
        return Experiment(**{key: getattr(self, key) for key in _STAGED}).with_view(step=None)

    @property
    def stages_as_left(self) -> list[Stage]:
        """Return the stages, with all that has been changed in this one."""
        return [
            replace(stage, scene=self.scene) if index == self.stage else stage
            for index, stage in enumerate(self.stages)
        ]

    def runs_as(self, other: "Experiment") -> bool:
        """Say whether both have the same runs, whatever they show of them."""
        return all(getattr(self, key) == getattr(other, key) for key in _COMPUTED_FROM)

    @property
    def secret_after(self) -> int | None:
        """Return the step after which the runs would give away a later stage's question."""
        here, *later = self.stages[self.stage :]
        if here.question and not here.question.hides_the_runs:
            return None
        for stage in takewhile(lambda stage: stage.scene.runs_as(here.scene), later):
            if stage.question and stage.question.hides_the_runs:
                shown = here.rest if here.has_plots else 0
                return None if shown is None else max(shown, stage.until or 0)
        return None

    def at_stage(self, place: int) -> Self:
        """Return the lesson at another stage. A change stays with the stage it was made in."""
        return self.with_stages(self.stages_as_left, place)

    def with_stages(self, stages: Sequence[Stage], place: int) -> Self:
        """Return the lesson with these stages, at one of them.

        Files that have since been found, embedded or allowed to run are so in every stage.
        """
        if not stages:
            return replace(self, stages=(), stage=0)
        scene = stages[place].scene
        if scene.data and self.data and scene.data.file_names == self.data.file_names:
            scene = scene.with_data(replace(scene.data, files=self.data.files))
        origins = {_origin_key(run): run.origin for run in self.runs if run.origin}
        for index, run in enumerate(scene.runs):
            if run.origin:
                scene = scene.with_run(index, origin=origins.get(_origin_key(run), run.origin))
        own = {key: getattr(scene, key) for key in _STAGED}
        return replace(self, stages=tuple(stages), stage=place, **own)

    def with_race(self, is_on: bool) -> Self:
        """Return the experiment with its solvers shown beside the fit, or with the fit alone."""
        others = self.view.switches - {f"{RACE}=on", f"{RACE}=off"}
        return self.with_view(switches=others | {f"{RACE}={'on' if is_on else 'off'}"})

    def with_data(self, data: Data) -> Self:
        return replace(self, source=data, asked=())

    def with_data_inside(self) -> Self:
        """Return the experiment with the content of its data files, so that it needs none."""
        return self.with_data(self.data.embedded()) if self.data else self

    def why_idle(self, key: str, problem: Problem) -> Words | None:
        """Say why a setting does nothing to the problem that was built, or return None."""
        for owner in (self, self.source, self.figure, *self.modifiers):
            specs = settings_of(owner) | (CHOICES | FORMATS if owner is self.data else {})
            if key in specs and (idle := specs[key].idle):
                return idle(owner, problem)
        return None

    def with_modifier(self, modifier: Modifier) -> Self:
        """Return the experiment with this modifier, in place of any other of its kind."""
        found = (find(kind, (modifier, *self.modifiers)) for kind in MODIFIERS.values())
        return replace(self, modifiers=tuple(filter(None, found)))

    def without_modifier(self, kind: type[Modifier]) -> Self:
        kept = (modifier for modifier in self.modifiers if not isinstance(modifier, kind))
        return replace(self, modifiers=tuple(kept))

    def renamed(self, names: Renaming, problem: Problem) -> Self:
        """Return the experiment with its bounds, holds and the like following these names."""
        followed = tuple(modifier.renamed(names, problem) for modifier in self.modifiers)
        return replace(self, modifiers=followed)

    def with_modifier_settings(self, given: Mapping[str, Any]) -> Self:
        """Return the experiment with the modifiers that typed or stored values add or change."""
        experiment = self
        for kind in MODIFIERS.values():
            specs = settings_of(kind)
            if values := {key: specs[key].read(given[key], key) for key in given if key in specs}:
                modifier = with_values(find(kind, self.modifiers) or kind(), values)
                # This refuses a key of another variant, such as a threshold with no Huber loss.
                read_settings(settings_of(modifier), values, kind.title)
                experiment = experiment.with_modifier(modifier)
        return experiment

    def with_view(self, **changes: Any) -> Self:
        return replace(self, view=replace(self.view, **changes))

    def with_run(self, index: int, **changes: Any) -> Self:
        runs = list(self.runs)
        runs[index] = replace(runs[index], **changes)
        return replace(self, runs=tuple(runs))

    def with_setting(self, index: int, key: str, value: Any) -> Self:
        """Return the experiment with one setting of a run changed. None restores its default.

        A new line search or schedule drops the keys that belonged to the old one.
        """
        run = self.runs[index]
        settings = {k: v for k, v in {**run.settings, key: value}.items() if v is not None}
        if run.origin:
            return self.with_run(index, settings=settings)
        if key in variants_of(run.kind):
            old = _keys_in_force(run.solver, run.settings)
            new = _keys_in_force(run.solver, settings)
            settings = {k: v for k, v in settings.items() if new.get(k) == old[k]}
        return self.with_run(index, settings=read_run(run.solver, settings).settings)

    def adding(self, run: Run) -> Self:
        """Return the experiment with one more run, in the first colour that is free."""
        taken = {other.colour for other in self.runs}
        colour = next(colour for colour in count() if colour not in taken)
        return replace(self, runs=(*self.runs, replace(run, colour=colour)))

    def removing(self, index: int) -> Self:
        """Return the experiment without one of its runs, or that run's sliders."""
        sliders = []
        for name in self.view.sliders:
            match = _SLIDER.fullmatch(name)
            run = int(match["run"]) if match and match["run"] else -1
            if run < index:
                sliders.append(name)
            elif run > index:
                sliders.append(name.replace(str(run), str(run - 1), 1))
        runs = self.runs[:index] + self.runs[index + 1 :]
        return replace(self, runs=runs).with_view(sliders=tuple(sliders))


def _origin_key(run: Run) -> object:
    return run.solver_file.path if run.solver_file else (run.solver, run.colour)


def refusal(key: str, reason: Words) -> InputError:
    """Return the error for an option that would do nothing."""
    return InputError(tr("{option} does not apply here. {reason}", option=flag(key), reason=reason))


def modifier_settings() -> dict[str, Setting]:
    return {key: spec for kind in MODIFIERS.values() for key, spec in settings_of(kind).items()}


def read_run(solver: str, settings: Mapping[str, Any]) -> Run:
    if solver not in SOLVERS:
        raise InputError(
            tr(
                "There is no solver “{name}”. Choose from {names}.",
                name=solver,
                names=", ".join(SOLVERS),
            )
        )
    in_force = _keys_in_force(solver, settings)
    for owner, variants in variants_of(SOLVERS[solver]).items():
        for key in settings:
            takers = [name for name, variant in variants.items() if key in settings_of(variant)]
            if takers and key not in in_force:
                message = tr(
                    "{solver}: {key} applies only with {choices}.",
                    solver=solver,
                    key=key,
                    choices=", ".join(f"{owner}={name}" for name in takers),
                )
                raise InputError(message)
    values = read_settings(settings_of(SOLVERS[solver]) | in_force, settings, solver)
    SOLVERS[solver].suited_to(ProblemScale(1, 1, 1), values)  # it refuses values that conflict
    return Run(solver, values)


def _keys_in_force(solver: str, settings: Mapping[str, Any]) -> dict[str, Setting]:
    """Return the settings that a solver has with the line search or schedule chosen."""
    kind = SOLVERS[solver]
    chosen = {key: value for key, value in settings.items() if key in variants_of(kind)}
    return settings_of(with_values(kind(), read_settings(settings_of(kind), chosen, solver)))


def read_plots(names: Collection[str]) -> tuple[str, ...]:
    """Return the plots on show that typed or stored names describe. None at all means all."""
    chosen = {one_of(PLOTS)(name, "plots") for name in names}
    return tuple(name for name in PLOTS if name in chosen) or PLOTS


def read_sliders(names: Collection[str]) -> tuple[str, ...]:
    """Return the typed or stored names of sliders, each once."""
    for name in names:
        if not _SLIDER.fullmatch(name):
            message = tr(
                "“{name}” names no slider. Write solver.0.learning_rate for the first solver's "
                "rate, problem.degree for a setting of the problem, or batch_size.",
                name=name[:60],
            )
            raise InputError(message)
    return tuple(dict.fromkeys(names))


def read_start(value: Any) -> Start:
    if isinstance(value, Mapping) or (isinstance(value, str) and re.search("[=＝]", value)):
        return dict(NamedValues(START_POINT.label, "").read(value)) or "default"
    is_a_name = isinstance(value, str) and _VARIABLE.fullmatch(value)
    start: Start = value if is_a_name else START_POINT.read(value)
    return start
