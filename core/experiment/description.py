"""The immutable description of all that the user has set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import (
    Number,
    Numbers,
    OneOf,
    Text,
    read_settings,
    setting,
    settings_of,
)
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.experiment.rules import Rules
from descent_lab.core.problems.base import Source
from descent_lab.core.solvers import SOLVERS

MAX_RUNS = 16
NAMED_STARTS = ("default", "zero", "random")
START_POINT = Numbers("The start", "x₀, one value for each unknown.", Number("", ""))

Start = str | tuple[float, ...]


@dataclass(frozen=True)
class Run:
    solver: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Only those that the user chose. The others follow the problem."""
    rules: Rules | None = None
    """Its own rules, in place of the experiment's."""
    colour: int = 0
    shown: bool = True


@dataclass(frozen=True)
class View:
    tab: str = ""
    step: int | None = None
    """None plays from the start."""
    switches: frozenset[str] = frozenset()
    """The display options that differ from their defaults."""
    selected: int = 0
    """The place of the run whose steps are explained."""


@dataclass(frozen=True)
class Experiment:
    source: Source
    runs: tuple[Run, ...] = (Run("steepest-descent"),)
    rules: Rules = field(default_factory=lambda: {"steps": 1000})
    start: Start = "default"
    view: View = field(default_factory=View)
    title: str = setting(Text("Title", "The name of this experiment."), "")
    notes: str = setting(Text("Notes", "What to watch, and what to try."), "")
    seed: int = setting(Number("Seed", "For random starts and batches.", 0, 2**32, whole=True), 0)
    batch_size: int = setting(
        Number("Batch size", "Data rows in each step. 0 uses them all.", 0, whole=True), 0
    )
    exact: str = setting(OneOf("Method", "What supplies x*.", ("auto", *METHODS)), "auto")

    def with_run(self, index: int, **changes: Any) -> Self:
        runs = list(self.runs)
        runs[index] = replace(runs[index], **changes)
        return replace(self, runs=tuple(runs))

    def with_setting(self, index: int, key: str, value: Any) -> Self:
        """A value of None returns the setting to its default."""
        settings = {**self.runs[index].settings, key: value}
        return self.with_run(index, settings={k: v for k, v in settings.items() if v is not None})

    def adding(self, run: Run) -> Self:
        taken = {other.colour for other in self.runs}
        colour = next(colour for colour in count() if colour not in taken)
        return replace(self, runs=(*self.runs, replace(run, colour=colour)))

    def removing(self, index: int) -> Self:
        return replace(self, runs=self.runs[:index] + self.runs[index + 1 :])


def read_run(solver: str, settings: Mapping[str, Any]) -> Run:
    """A run from typed or stored values."""
    if solver not in SOLVERS:
        raise InputError(f"There is no solver “{solver}”. Choose from {', '.join(SOLVERS)}.")
    return Run(solver, read_settings(settings_of(SOLVERS[solver]), settings, solver))


def read_start(value: Any) -> Start:
    start: Start = value if value in NAMED_STARTS else START_POINT.read(value)
    return start
