"""This module turns an experiment into its result, reusing what an earlier result holds."""

from dataclasses import dataclass, field, replace

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.experiment import own_runs
from descent_lab.core.experiment.description import MAX_RUNS, Experiment, Run
from descent_lab.core.experiment.rules import last_step
from descent_lab.core.problems.modifier import Modifier
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.source import Source
from descent_lab.core.running.departure import Agreement, compare
from descent_lab.core.running.driver import advance, new_trace
from descent_lab.core.running.endings import CANCELLED, NO_ROOM
from descent_lab.core.running.labels import run_labels
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.setup import Setup, set_up
from descent_lab.core.running.trace import STATE_BUDGET, Trace

_SCOUTING_STEPS, _SCOUTING_WORK = 1000, 5 * 10**8
MAX_RECORDED = 30_000_000
"""The steps of all runs together. Their measures take about 2 GB."""


@dataclass(frozen=True, eq=False)
class Entry:
    """An entry is a run that takes part, with its place in the experiment."""

    index: int
    run: Run
    trace: Trace
    label: str
    """Its solver's title, and what tells it from its namesakes."""


@dataclass(frozen=True, eq=False)
class Result:
    """A result holds an experiment's set-up and the trace of each run that takes part."""

    experiment: Experiment
    setup: Setup
    entries: tuple[Entry, ...]
    unmodified: Problem
    """The problem as its source built it, kept so that a new penalty need not solve it again."""

    agreements: dict[int, Agreement] = field(default_factory=dict, init=False)
    """For each of the user's own runs by its place, once all runs have ended."""

    @property
    def steps(self) -> int:
        """Return the last step of the longest run."""
        return max((entry.trace.steps for entry in self.entries), default=0)

    @property
    def unfinished(self) -> list[Trace]:
        """List the traces that are still growing."""
        return [entry.trace for entry in self.entries if entry.trace.outcome is None]

    @property
    def first_built_in(self) -> Entry | None:
        """Return the run with which the user's own are compared."""
        return next((entry for entry in self.entries if not entry.run.origin), None)

    def has(self, measure: str) -> bool:
        """Say whether any run records this measure."""
        return any(measure in entry.trace for entry in self.entries)


def perform(experiment: Experiment, progress: Progress = quietly) -> Result:
    """Run an experiment to its end."""
    return finish(prepare(experiment, progress=progress), progress)


def prepare(
    experiment: Experiment, earlier: Result | None = None, progress: Progress = quietly
) -> Result:
    """Load and solve the problem, and take each run's first steps."""
    experiment = own_runs.with_files_loaded(experiment, progress)
    if earlier and _read_by_source(earlier.experiment) == _read_by_source(experiment):
        unmodified = earlier.unmodified
    else:
        source, modifiers = _read_by_source(experiment)
        unmodified, earlier = source.build_with(modifiers, progress), None
        experiment = replace(experiment, source=unmodified.source or source)
    if earlier and earlier.experiment.modifiers == experiment.modifiers:
        problem = earlier.setup.problem
    else:
        problem, earlier = _modified(unmodified, experiment, progress), None
    if earlier and _shared(earlier.experiment) == _shared(experiment):
        setup, spare = earlier.setup, [entry.trace for entry in earlier.entries]
    else:
        setup, spare = set_up(problem, experiment, progress), []
    experiment = own_runs.with_iterates_read(experiment, problem, setup.start, progress)
    if len(experiment.runs) > MAX_RUNS:
        raise InputError(tr("At most {most} solvers can run side by side.", most=MAX_RUNS))
    taking_part = {
        index: run
        for index, run in enumerate(experiment.runs)
        if run.shown and not setup.obstacle(run)
    }
    traces = [_trace(run, experiment, setup, spare) for run in taking_part.values()]
    if (revised := _with_minima_reached(setup, traces, progress)) is not setup:
        setup = revised
        traces = [_trace(run, experiment, setup, []) for run in taking_part.values()]
    for trace in traces:
        trace.keep_within(STATE_BUDGET // len(traces))
    labels = run_labels(traces)
    entries = map(Entry, taking_part, taking_part.values(), traces, labels)
    return Result(experiment, setup, tuple(entries), unmodified)


def finish(result: Result, progress: Progress = quietly) -> Result:
    """Take every run to its end, and return the result. It is a new one if x* was bettered."""
    while advance_slowest(result, progress):
        pass
    better = rejudged(result)
    return result if better is None else finish(better, progress)


def rejudged(result: Result) -> Result | None:
    """Begin the finished runs again if one of them has led to a lower minimum than x*."""
    setup, old = result.setup, result.setup.reference
    traces = [entry.trace for entry in result.entries]
    if not (old and setup.problem.reference_below) or any(map(_is_cancelled, traces)):
        return None
    bar = old.objective - 1e-9 * abs(old.objective)
    lowest = [(trace, int(np.nanargmin(trace["objective"]))) for trace in traces]
    places = [trace.state(step).x for trace, step in lowest if trace.at("objective", step) < bar]
    new = setup.problem.reference_below([setup.start, *old.points, *places]) if places else None
    if new is None or new.objective >= bar or np.allclose(new.x, old.x, rtol=1e-6, atol=0):
        return None
    setup, entries = setup.judged_against(new), []
    for entry in result.entries:
        entries.append(replace(entry, trace=_trace(entry.run, result.experiment, setup, [])))
        entries[-1].trace.keep_within(STATE_BUDGET // len(traces))
    return replace(result, setup=setup, entries=tuple(entries))


def advance_slowest(result: Result, progress: Progress) -> bool:
    """Move the run that is furthest behind, so that all grow together. False once all are done."""
    if traces := result.unfinished:
        trace = min(traces, key=lambda trace: (trace.is_busy, trace.steps))
        progress(tr("Running the solvers"), trace.steps / last_step(trace.rules))
        advance(trace)
        if sum(entry.trace.steps for entry in result.entries) > MAX_RECORDED:
            for trace in result.unfinished:
                trace.end(NO_ROOM)
    if result.unfinished:
        return True
    _compare_own_runs(result, progress)
    return False


def cancel(result: Result, successor: Result | None = None) -> None:
    """End the unfinished runs where they are, but for those that a later result carries on."""
    carried_on = [entry.trace for entry in successor.entries] if successor else []
    for trace in result.unfinished:
        if trace not in carried_on:
            trace.end(CANCELLED)


def _is_cancelled(trace: Trace) -> bool:
    return trace.outcome is not None and trace.outcome.name == CANCELLED.name


def _compare_own_runs(result: Result, progress: Progress) -> None:
    """Find how far each of the user's runs keeps to the first built-in one."""
    built_in = result.first_built_in
    for entry in result.entries:
        if built_in and isinstance(entry.trace, Recording) and entry.index not in result.agreements:
            agreement = compare(entry.trace, built_in.trace, built_in.label, progress)
            result.agreements[entry.index] = agreement


def _with_minima_reached(setup: Setup, traces: list[Trace], progress: Progress) -> Setup:
    """Return the set-up whose reference holds the minima that the runs reach or are heading for.

    Each run's place is taken at a fixed step, so that the reference is settled before anything is
    shown, and depends on the experiment alone. What a run finds later is left to `rejudged`.
    """
    if setup.problem.reference_below is None:
        return setup
    places = [setup.start]
    scouted = min(_SCOUTING_STEPS, _SCOUTING_WORK // setup.problem.objective.work)
    for trace in (each for each in traces if each.is_replayable):  # the user's code may hang
        while trace.outcome is None and trace.steps < scouted:
            progress(tr("Running the solvers"), trace.steps / last_step(trace.rules))
            advance(trace)
        if trace.outcome is None or trace.outcome.name != "diverged":
            places.append(trace.state(min(trace.steps, scouted)).x)
    old, new = setup.reference, setup.problem.reference_below(places)
    is_same = np.array_equal(old.points, new.points) if old and new else old is new
    return setup if is_same else setup.judged_against(new)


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


def _trace(run: Run, experiment: Experiment, setup: Setup, spare: list[Trace]) -> Trace:
    solver, rules = setup.solver_for(run), experiment.rules if run.rules is None else run.rules
    if setup.reference is None:
        rules = {name: limit for name, limit in rules.items() if name != "error"}
    for trace in spare:
        if (trace.solver, trace.rules) == (solver, rules) and not _is_cancelled(trace):
            return trace
    trace = new_trace(setup, solver, rules)
    advance(trace)
    return trace
