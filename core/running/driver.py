"""The one loop that runs every solver. It owns the measures, the guards and the rules.

Steps are taken in blocks and measured afterwards, all at once, which costs far less than
measuring each. Whatever a block computed past the stop is thrown away.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norms
from descent_lab.core.experiment.rules import Rules, describe, last_step, tolerances
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Outcome, Trace
from descent_lab.core.solvers.base import Solver, State

STATIONARY = Outcome("stationary", "x can move no further")
CANCELLED = Outcome("cancelled", "cancelled")
NOT_FINITE = Outcome("diverged", "diverged: a value is not finite")
OUT_OF_DOMAIN = Outcome("diverged", "left the domain of f")
GROWN = Outcome("diverged", "diverged: f grew without bound")
FALLEN = Outcome("diverged", "diverged: f falls without bound")


def run(setup: Setup, solver: Solver[Any], rules: Rules) -> Trace:
    trace = Trace(setup, solver, rules)
    while trace.outcome is None:
        advance(trace)
    return trace


@np.errstate(all="ignore")
def advance(trace: Trace) -> None:
    """Record one more block of steps, and the outcome if the run ends in it."""
    setup, known = trace.setup, max(trace.steps, 0)
    fresh = trace.steps < 0
    state = setup.first_state(trace.solver, setup.start) if fresh else trace.state(known)
    count = min(_block_size(setup, known), last_step(trace.rules) - known)
    # Row 0 is the step already known, which the differences need.
    states = [state, *setup.states_after(trace.solver, state, known, count)]
    xs = np.array([state.x for state in states])
    columns = _measure(trace, xs, known)
    endings = _endings(trace, states, xs, columns, known)
    row, outcome = min(endings, key=lambda ending: ending[0], default=(count, None))
    if outcome and setup.measured_every > 1 and row:
        _fill(columns, [row], _full_measures(setup, xs[[row]]))
    skip = 0 if fresh else 1
    if row >= skip:
        trace.record(states[skip : row + 1], {name: c[skip:] for name, c in columns.items()})
    trace.outcome = outcome


def _block_size(setup: Setup, known: int) -> int:
    """Grows with the run, up to what fits the cache and some tens of milliseconds.

    It never depends on the clock, so the same experiment always rounds in the same way.
    """
    problem = setup.problem
    width = len(problem.linear.target) if problem.linear else 0
    most = min(1024, max(7, 2**17 // (problem.size + width)), 2**26 // (problem.work + 1))
    return max(1, min(max(32, 2 * known), most))


def _measure(trace: Trace, xs: Array, known: int) -> dict[str, Array]:
    setup, every = trace.setup, trace.setup.measured_every
    if every == 1:
        columns = _full_measures(setup, xs)
        heights = columns.get("gap", columns["objective"])
        drops = np.abs(np.diff(heights, prepend=np.nan))
    else:
        rows = np.arange(-known % every, len(xs), every)
        measured = _full_measures(setup, xs[rows] if len(rows) else xs[:1])
        columns = {name: np.full(len(xs), np.nan) for name in measured}
        _fill(columns, rows, measured)
        drops = np.full(len(xs), np.nan)
        earlier = trace.at("objective", known) if known else np.nan
        drops[rows] = np.abs(np.diff(columns["objective"][rows], prepend=earlier))
    change = np.full(len(xs), np.nan)
    np.divide(norms(xs[1:] - xs[:-1]), norms(xs[:-1]), out=change[1:])
    change[np.isinf(change)] = np.nan
    columns["relative_change"] = change
    columns["objective_drop"] = drops
    if setup.plane:
        columns["path"] = setup.plane.project(xs)
    return columns


def _full_measures(setup: Setup, xs: Array) -> dict[str, Array]:
    columns = setup.problem.measure(xs)
    if setup.solution:
        columns["error"] = setup.solution.distances(xs)
        columns.setdefault("gap", columns["objective"] - setup.solution.objective)
    return columns


def _fill(columns: dict[str, Array], rows: Any, measured: dict[str, Array]) -> None:
    for name, values in measured.items():
        columns[name][rows] = values


def _endings(
    trace: Trace, states: list[State], xs: Array, columns: dict[str, Array], known: int
) -> Iterator[tuple[int, Outcome]]:
    """The first row at which each cause would end the run, the stronger causes first."""
    setup, objective = trace.setup, columns["objective"]
    for row in _first(np.abs(objective) > setup.ceiling):
        if np.isfinite(objective[row]):
            yield row, GROWN if objective[row] > 0 else FALLEN
    for name, (measure, limit) in tolerances(trace.rules).items():
        holds = columns[measure] < limit
        holds[0] &= not known  # it was tested with the last block
        for row in _first(holds):
            yield row, Outcome(name, describe(name, limit))
    measured = (known + np.arange(len(xs))) % setup.measured_every == 0
    for row in _first(~np.isfinite(xs).all(axis=1) | (measured & ~np.isfinite(objective))):
        yield max(row - 1, 0), _breakdown(states[row], objective[row])
    if known + len(xs) - 1 == (limit := last_step(trace.rules)):
        yield len(xs) - 1, Outcome("steps", describe("steps", limit))
    if not setup.batches:
        for row in np.flatnonzero((xs[1:] == xs[:-1]).all(axis=1)).tolist():
            if _is_stuck(states[row], states[row + 1]):
                yield row, STATIONARY
                break


def _breakdown(state: State, objective: float) -> Outcome:
    if getattr(state, "step_length", 0) == np.inf:  # the line search found no bottom
        return FALLEN
    is_outside = np.isnan(objective) and (np.abs(state.x) < 1e100).all()
    return OUT_OF_DOMAIN if is_outside else NOT_FINITE


def _first(holds: Mask) -> list[int]:
    return [int(holds.argmax())] if holds.any() else []


def _is_stuck(before: Any, after: Any) -> bool:
    """Given that x did not move: whether nothing is left that could move it later."""
    arrays = (pair for pair in zip(before, after, strict=True) if isinstance(pair[0], np.ndarray))
    return not after.gradient.any() or all((old == new).all() for old, new in arrays)
