"""Measures a block of iterates, all at once."""

from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.running.trace import Trace

Measures = dict[str, Array]


def measure_block(trace: Trace, xs: Array, first_step: int) -> Measures:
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


def measure_last(trace: Trace, columns: Measures, xs: Array, row: int) -> None:
    """Fill in the measures of a run's last step, which may lie inside an epoch."""
    if trace.measured_every > 1:
        _fill(columns, [row], _measure_points(trace, xs[[row]])[0])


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
