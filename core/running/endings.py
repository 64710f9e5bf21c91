"""Finds where and why a run ends."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.experiment.rules import MAX_STEPS, describe, last_step, tolerances
from descent_lab.core.running.trace import Measures, Outcome, Trace
from descent_lab.core.solvers.base import State

STATIONARY = Outcome("stationary", tr_lazy("x can move no further"))
CANCELLED = Outcome("cancelled", tr_lazy("cancelled"))
NO_ROOM = Outcome("cancelled", tr_lazy("cancelled: no room to record more steps"))
NOT_FINITE = Outcome("diverged", tr_lazy("diverged: a value is not finite"))
OUT_OF_DOMAIN = Outcome("diverged", tr_lazy("left the domain of f"))
GROWN = Outcome("diverged", tr_lazy("diverged: f grew without bound"))
FALLEN = Outcome("diverged", tr_lazy("diverged: f falls without bound"))


def is_cancelled(trace: Trace) -> bool:
    return trace.outcome is not None and trace.outcome.name == CANCELLED.name


def endings(
    trace: Trace, states: Sequence[State], xs: Array, columns: Measures, first_step: int
) -> Iterator[tuple[int, Outcome]]:
    """Yield the first row of a block at which each cause would end the run, the stronger first."""
    setup, objective, final_step = trace.setup, columns["objective"], first_step + len(xs) - 1
    solver = trace.solver
    for row in _first(np.abs(objective) > setup.ceiling):
        if np.isfinite(objective[row]):
            yield row, GROWN if objective[row] > 0 else FALLEN
    for name, (measure, limit) in tolerances(trace.rules).items():
        if measure not in columns:
            continue
        holds = columns[measure] < limit
        if first_step:  # row 0 was tested with the last block
            holds[0] = False
        for row in np.flatnonzero(holds).tolist():
            if not states or solver.may_stop(trace.stepper.objective, states[row], measure, limit):
                yield row, Outcome(name, describe(name, limit))
                break
    measured = (first_step + np.arange(len(xs))) % trace.measured_every == 0
    for row in _first(~np.isfinite(xs).all(axis=1) | (measured & ~np.isfinite(objective))):
        has_fallen = bool(states) and solver.found_no_bottom(states[row])
        yield max(row - 1, 0), FALLEN if has_fallen else _breakdown(xs[row], objective[row])
    if final_step == last_step(trace.rules):
        yield len(xs) - 1, Outcome("steps", describe("steps", final_step))
    if not trace.batches and _stays_put(trace, states[-2:], final_step):
        moved = np.flatnonzero((xs != xs[-1]).any(axis=1))
        still = range(moved[-1] + 1 if len(moved) else 0, len(xs) - 1)
        yield next(row for row in still if _repeats(trace, *states[row : row + 2])), STATIONARY


def _breakdown(x: Array, objective: float) -> Outcome:
    is_outside = np.isnan(objective) and (np.abs(x) < 1e100).all()
    return OUT_OF_DOMAIN if is_outside else NOT_FINITE


def _first(holds: Mask) -> list[int]:
    return [int(holds.argmax())] if holds.any() else []


def _stays_put(trace: Trace, last_two: Sequence[State], step: int) -> bool:
    """Say whether x has stopped for good.

    A solver may depend on the step's number, so the last state is tried at steps ever further off,
    and wherever its schedule peaks.
    """
    if len(last_two) < 2 or not _repeats(trace, *last_two):
        return False
    state, stepper = last_two[1], trace.stepper
    later_steps = (step + 2**power - 1 for power in reversed(range(MAX_STEPS.bit_length() + 1)))
    return all(
        _repeats(trace, state, stepper.step(stepper.objective, state, k), with_scalars=True)
        for k in (*later_steps, *trace.solver.peaks_after(step))
    )


def _repeats(trace: Trace, before: Any, after: Any, *, with_scalars: bool = False) -> bool:
    """Say whether a step changed nothing that could move x.

    Scalars such as a step length mostly tell of the step before, so they settle one step later.
    """
    if not (before.x == after.x).all():
        return False
    pairs = zip(before, after, strict=True)
    return trace.solver.is_at_rest(after) or all(
        np.array_equal(old, new)
        for old, new in pairs
        if with_scalars or isinstance(old, np.ndarray)
    )
