"""This module builds what an experiment needs, keeping all that an edit has left alone."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.finding import find
from descent_lab.core.running.driver import advance, new_trace
from descent_lab.core.running.endings import is_cancelled
from descent_lab.core.running.setup import Setup, set_up
from descent_lab.core.running.trace import Trace
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.source import Source

if TYPE_CHECKING:
    from descent_lab.core.running.results import Result


class Groundwork(NamedTuple):
    """The groundwork is all that comes before an experiment's runs."""

    experiment: Experiment
    """With what its source left open decided."""
    unmodified: Problem
    setup: Setup
    spare: list[Trace]
    """The earlier traces, if they have the same set-up."""


def groundwork(experiment: Experiment, earlier: "Result | None", progress: Progress) -> Groundwork:
    """Build the problem, modify it and set it up, from the first of those steps that differs."""
    if earlier and _read_by_source(earlier.experiment) == _read_by_source(experiment):
        unmodified = earlier.unmodified
    else:
        source, modifiers = _read_by_source(experiment)
        (unmodified, source), earlier = source.build_with(modifiers, progress), None
        experiment = replace(experiment, source=source)
    if earlier and earlier.experiment.modifiers == experiment.modifiers:
        problem, minima = earlier.setup.problem, earlier.setup.minima
    else:
        problem = _modified(unmodified, experiment, progress)
        minima, earlier = find(problem, earlier.setup.minima if earlier else None), None
    if earlier and _shared(earlier.experiment) == _shared(experiment):
        setup, spare = earlier.setup, [entry.trace for entry in earlier.entries]
    else:
        setup, spare = set_up(problem, minima, experiment, progress), []
    return Groundwork(experiment, unmodified, setup, spare)


def trace_for(run: Run, experiment: Experiment, setup: Setup, spare: list[Trace]) -> Trace:
    """Return a spare trace of the same solver and rules, or else take a new one's first steps."""
    solver, rules = setup.solver_for(run), experiment.rules if run.rules is None else run.rules
    if setup.reference is None:
        rules = {name: limit for name, limit in rules.items() if name != "error"}
    for trace in spare:
        if (trace.solver, trace.rules) == (solver, rules) and not is_cancelled(trace):
            return trace
    trace = new_trace(setup, solver, rules)
    advance(trace)
    return trace


def _read_by_source(experiment: Experiment) -> tuple[Source, tuple[Modifier, ...]]:
    return experiment.source, tuple(m for m in experiment.modifiers if m.is_read_by_source)


def _modified(problem: Problem, experiment: Experiment, progress: Progress) -> Problem:
    for modifier in experiment.modifiers:
        if not modifier.is_read_by_source and (reason := modifier.obstacle(problem)):
            raise InputError(reason)
        problem = modifier.apply(problem, progress)
    return problem


def _shared(experiment: Experiment) -> tuple[object, ...]:
    return (
        experiment.start,
        experiment.seed,
        experiment.batch_size,
        experiment.exact,
        experiment.axes,
    )
