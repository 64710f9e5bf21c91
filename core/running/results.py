"""From an experiment to its result, at once or a block of steps at a time."""

from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import cast

import numpy as np

from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.description import MAX_RUNS, Experiment, Run, refusal
from descent_lab.core.experiment.rules import last_step, tolerances
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.finding import find
from descent_lab.core.references.reference import Reference
from descent_lab.core.running.departure import Agreement
from descent_lab.core.running.driver import advance, new_trace
from descent_lab.core.running.endings import CANCELLED, NO_ROOM, is_cancelled
from descent_lab.core.running.labels import run_labels
from descent_lab.core.running.matching import agreement_of
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.setup import Setup, set_up
from descent_lab.core.running.trace import STATE_BUDGET, Trace
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.source import Source

_SCOUTING_STEPS, _SCOUTING_WORK = 1000, 5 * 10**8
MAX_RECORDED = 30_000_000
"""The steps of all runs together. Their measures take about 2 GB."""
_set_up_from = attrgetter("start", "seed", "batch_size", "exact", "axes")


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
    def traces(self) -> list[Trace]:
        return [entry.trace for entry in self.entries]

    @property
    def steps(self) -> int:
        """Return the last step of the longest run."""
        return max((trace.steps for trace in self.traces), default=0)

    @property
    def unfinished(self) -> list[Trace]:
        return [trace for trace in self.traces if trace.outcome is None]

    @property
    def first_built_in(self) -> Entry | None:
        """Return the run with which the user's own are compared."""
        return next((entry for entry in self.entries if not entry.run.origin), None)

    def has(self, measure: str) -> bool:
        return any(measure in entry.trace for entry in self.entries)


def perform(experiment: Experiment, progress: Progress = quietly) -> Result:
    return finish(prepare(experiment, progress=progress), progress)


def prepare(
    experiment: Experiment, earlier: Result | None = None, progress: Progress = quietly
) -> Result:
    """Load and solve the problem, and take each run's first steps.

    All that `earlier` holds is used again, up to the first stage that an edit has changed.
    """
    experiment = given = user_runs.with_files_loaded(experiment, progress)
    if earlier and _read_by_source(earlier.experiment) == _read_by_source(experiment):
        unmodified = earlier.unmodified
    else:
        source, modifiers = _read_by_source(experiment)
        (unmodified, source), earlier = source.build_with(modifiers, progress), None
        experiment = _settled(experiment, source)
    if earlier and earlier.experiment.modifiers == experiment.modifiers:
        problem, minima = earlier.setup.problem, earlier.setup.minima
    else:
        problem = _modified(unmodified, experiment, progress)
        minima, earlier = find(problem, earlier.setup.minima if earlier else None), None
    # New weights can be what makes an earlier model ambiguous.
    for key in (*given.asked, *(["model"] if {"weights", "sigma"} & {*given.asked} else [])):
        if reason := given.why_idle(key, problem):
            raise refusal(key, reason)
    if given.asked:
        experiment = replace(experiment, asked=())
    if earlier and _set_up_from(earlier.experiment) == _set_up_from(experiment):
        setup, spare = earlier.setup, earlier.traces
    else:
        setup, spare = set_up(problem, minima, experiment, progress), []
    experiment = user_runs.with_iterates_read(experiment, setup.problem, setup.start, progress)
    if len(experiment.runs) > MAX_RUNS:
        raise InputError(tr("At most {most} solvers can run side by side.", most=MAX_RUNS))
    result = Result(experiment, setup, _entries(experiment, setup, spare), unmodified)
    if setup.minima.is_searched:
        result = _with_minima_reached(result, progress)
    for name, (measure, _) in tolerances(given.rules if "stop" in given.asked else {}).items():
        # Whether there is an x* is for the result to say, and a notice does.
        if name != "error" and result.entries and not result.has(measure):
            raise refusal("stop", tr("This problem has no measure for {rule}.", rule=name))
    return result


def finish(result: Result, progress: Progress = quietly) -> Result:
    """Take every run to its end, and return the result. It is a new one if x* was bettered."""
    while advance_slowest(result, progress):
        pass
    better = rejudged(result)
    return result if better is None else finish(better, progress)


def _with_minima_reached(result: Result, progress: Progress) -> Result:
    """Return the result whose reference holds the minima that the runs reach or are heading for.

    Each run's place is taken at a fixed step, so that the reference is settled before anything is
    shown, and depends on the experiment alone. Later finds are left to `rejudged`.
    """
    setup, places = result.setup, [result.setup.start]
    scouted = min(_SCOUTING_STEPS, _SCOUTING_WORK // setup.problem.objective.work)
    for trace in (each for each in result.traces if each.is_replayable):  # the user's code may hang
        while trace.outcome is None and trace.steps < scouted:
            progress(tr("Running the solvers"), trace.steps / last_step(trace.rules))
            advance(trace)
        if trace.outcome is None or trace.outcome.name != "diverged":
            places.append(trace.state(min(trace.steps, scouted)).x)
    old, new = setup.reference, setup.minima.reference(places, progress)
    is_same = np.array_equal(old.points, new.points) if old and new else old is new
    return result if is_same else _begun_again(result, new)


def rejudged(result: Result) -> Result | None:
    """Begin the finished runs again if one of them has led to a lower minimum than x*."""
    setup, old = result.setup, result.setup.reference
    if not (old and setup.minima.is_searched) or any(map(is_cancelled, result.traces)):
        return None
    bar = old.objective - 1e-9 * abs(old.objective)
    lowest = [(trace, int(np.nanargmin(trace["objective"]))) for trace in result.traces]
    places = [trace.state(step).x for trace, step in lowest if trace.at("objective", step) < bar]
    new = setup.minima.reference([setup.start, *old.points, *places]) if places else None
    if new is None or new.objective >= bar or np.allclose(new.x, old.x, rtol=1e-6, atol=0):
        return None
    return _begun_again(result, new)


def _begun_again(result: Result, reference: Reference | None) -> Result:
    setup = result.setup.judged_against(reference)
    return replace(result, setup=setup, entries=_entries(result.experiment, setup, []))


def advance_slowest(result: Result, progress: Progress) -> bool:
    """Move the run that is furthest behind, so that all grow together. False once all are done."""
    if traces := result.unfinished:
        trace = min(traces, key=lambda trace: (trace.is_busy, trace.steps))
        progress(tr("Running the solvers"), trace.steps / last_step(trace.rules))
        advance(trace)
        if sum(trace.steps for trace in result.traces) > MAX_RECORDED:
            for trace in result.unfinished:
                trace.end(NO_ROOM)
    if result.unfinished:
        return True
    _compare_own_runs(result, progress)
    return False


def cancel(result: Result, successor: Result | None = None) -> None:
    """End the unfinished runs where they are, but for those that a later result carries on."""
    carried_on = successor.traces if successor else []
    for trace in result.unfinished:
        if trace not in carried_on:
            trace.end(CANCELLED)


def _compare_own_runs(result: Result, progress: Progress) -> None:
    """Find how far each of the user's runs keeps to the first built-in one."""
    built_in = result.first_built_in
    for entry in result.entries:
        if built_in and entry.run.origin and entry.index not in result.agreements:
            own = cast(Recording, entry.trace)
            others = [each.run for each in result.entries if not each.run.origin][1:]
            agreement = agreement_of(own, built_in.trace, built_in.label, others, progress)
            result.agreements[entry.index] = agreement


def _entries(experiment: Experiment, setup: Setup, spare: list[Trace]) -> tuple[Entry, ...]:
    runs = {k: r for k, r in enumerate(experiment.runs) if r.shown and not setup.obstacle(r)}
    traces = [_trace_for(run, experiment, setup, spare) for run in runs.values()]
    for trace in traces:
        trace.keep_within(STATE_BUDGET // len(traces))
    return tuple(map(Entry, runs, runs.values(), traces, run_labels(traces)))


def _trace_for(run: Run, experiment: Experiment, setup: Setup, spare: list[Trace]) -> Trace:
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


def _settled(experiment: Experiment, source: Source) -> Experiment:
    """Put a source that has been read in place of itself, in every stage that shares it."""
    stages = (
        replace(stage, scene=replace(stage.scene, source=source))
        if _read_by_source(stage.scene) == _read_by_source(experiment)
        else stage
        for stage in experiment.stages
    )
    return replace(experiment, source=source, stages=tuple(stages))


def _modified(problem: Problem, experiment: Experiment, progress: Progress) -> Problem:
    for modifier in experiment.modifiers:
        if not modifier.is_read_by_source and (reason := modifier.obstacle(problem)):
            asked = [key for key in experiment.asked if key in settings_of(modifier)]
            raise refusal(asked[0], reason) if asked else InputError(reason)
        problem = modifier.apply(problem, progress)
    return problem
