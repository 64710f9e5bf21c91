"""The one loop that runs every solver.

Steps are taken in blocks and measured afterwards, all at once, which costs far less than
measuring each. Whatever a block computed past the stop is thrown away.
"""

from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.experiment.rules import Rules, last_step
from descent_lab.core.running.endings import endings
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Measures, Trace
from descent_lab.core.solvers.base import Solver
from descent_lab.core.user_solvers.solver import OwnSolver


def new_trace(setup: Setup, solver: Solver[Any], rules: Rules) -> Trace:
    if solver.is_replayable:
        return Trace(setup, solver, rules)
    return Recording(setup, cast(OwnSolver, solver), rules)


def run(setup: Setup, solver: Solver[Any], rules: Rules) -> Trace:
    """Run a solver until it ends, and return its record."""
    trace = new_trace(setup, solver, rules)
    while trace.outcome is None:
        advance(trace)
    return trace


@np.errstate(all="ignore")
def advance(trace: Trace) -> None:
    """Record one more block of steps, and the outcome if the run ends in it."""
    known, is_fresh = max(trace.steps, 0), trace.steps < 0
    count = min(_block_size(trace, known), last_step(trace.rules) - known)
    # Row 0 is the step already known, which the differences need.
    states, xs, counts, ending = trace.take_steps(count)
    columns = _measure_block(trace, xs, known) | counts
    causes = endings(trace, states, xs, columns, known)
    row, outcome = min(causes, key=lambda cause: cause[0], default=(len(xs) - 1, ending))
    if outcome and row and trace.measured_every > 1:  # the last step may lie inside an epoch
        _fill(columns, [row], _measure_points(trace, xs[[row]])[0])
    first = 0 if is_fresh else 1
    if row >= first:
        rows = slice(first, row + 1)
        trace.record(states[rows], {name: values[rows] for name, values in columns.items()})
    if outcome:
        trace.end(outcome)


def _block_size(trace: Trace, known: int) -> int:
    """Return a size that grows with the run, up to what fits the cache and tens of milliseconds.

    It never depends on the clock, so the same experiment always rounds in the same way.
    """
    objective, size = trace.setup.problem.objective, trace.setup.problem.size
    width, work = size + objective.residual_length, objective.work + trace.solver.work(size)
    most = min(1024, max(7, 2**17 // width), 2**26 // (work + 1))
    return max(1, min(max(32, 2 * known), most))


def _measure_block(trace: Trace, xs: Array, first_step: int) -> Measures:
    """Return each measure at each row of `xs`, which are successive iterates."""
    setup, every = trace.setup, trace.measured_every
    moves = xs[1:] - xs[:-1]
    drops = np.full(len(xs), np.nan)
    if every == 1:
        columns, gradients = _measure_points(trace, xs)
        if setup.problem.objective.is_quadratic:
            # The trapezium rule is exact here, and unlike a difference of f it does not cancel.
            rises = np.vecdot(gradients[1:] + gradients[:-1], moves) / 2
            if proximal := setup.problem.objective.proximal:
                rises += np.diff(np.abs(xs), axis=0) @ proximal.weights
            drops[1:] = np.abs(rises)
        else:
            drops[1:] = np.abs(np.diff(columns["objective"]))
    else:
        rows = np.arange(-first_step % every, len(xs), every)
        measured, _ = _measure_points(trace, xs[rows] if len(rows) else xs[:1])
        columns = {name: np.full(len(xs), np.nan) for name in measured}
        _fill(columns, rows, measured)
        earlier = trace.at("objective", first_step) if first_step else np.nan
        drops[rows] = np.abs(np.diff(columns["objective"][rows], prepend=earlier))
    change = np.full(len(xs), np.nan)
    np.divide(norms(moves), norms(xs[:-1]), out=change[1:])
    change[np.isinf(change)] = np.nan
    columns["relative_change"] = change
    columns["objective_drop"] = drops
    if (rates := trace.solver.rates(first_step + np.arange(len(xs), dtype=float))) is not None:
        columns["learning_rate"] = rates
    if setup.plane:
        columns["path"] = setup.plane.project(xs)
    elif setup.problem.size == 1:
        columns["path"] = xs
    return columns


def _measure_points(trace: Trace, xs: Array) -> tuple[Measures, Array]:
    problem, reference = trace.setup.problem, trace.setup.reference
    gradients, columns = problem.evaluate(xs)
    slopes = trace.solver.optimality(problem.objective, xs, gradients)
    if proximal := problem.objective.proximal:
        slopes = proximal.optimality(xs, slopes)
    columns["gradient_norm"] = norms(slopes)
    if problem.truth:
        columns["truth_error"] = problem.truth.distances(problem.reported(xs))
    if reference:
        columns["error"] = reference.distances(xs)
        if reference.gaps:
            columns["gap"] = reference.gaps(xs)
        else:
            columns["gap"] = columns["objective"] - reference.objective
    return columns, gradients


def _fill(columns: Measures, rows: Any, measured: Measures) -> None:
    for name, values in measured.items():
        columns[name][rows] = values
