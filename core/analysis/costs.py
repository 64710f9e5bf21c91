"""Prices a run's steps, so that solvers whose steps differ in work race fairly."""

from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.running.stepping import COUNTS
from descent_lab.core.running.trace import Trace

STEPS, EVALUATIONS, PASSES = "steps", "evaluations", "passes"
STEP_AXIS = "step-axis"
"""The key under which a view chooses one of those units."""
_SAMPLES = 2000


def cost(trace: Trace, unit: str, steps: Any) -> Any:
    """Return the work done by these steps, which may have fractions, in one of the units.

    A value of f and a gradient are one evaluation each, and a Hessian is one for each unknown. An
    evaluation is one pass over the data, or a batch's share of one.
    """
    last = trace.steps
    steps = np.clip(steps, 0, last)
    if unit == STEPS:
        return steps
    whole = np.floor(steps).astype(np.intp)
    done, next_done = _evaluations(trace, whole), _evaluations(trace, np.minimum(whole + 1, last))
    evaluations = done + (steps - whole) * (next_done - done)
    if unit == PASSES and trace.batches:
        return evaluations * trace.batches.size / trace.batches.rows
    return evaluations


def steps_for(trace: Trace, unit: str, costs: Any) -> Any:
    """Return about which steps, with fractions, this much work reaches."""
    if unit == STEPS:
        return costs
    last = max(trace.steps, 1)
    steps = np.union1d(np.linspace(0, last, _SAMPLES).round(), np.geomspace(1, last, 200).round())
    return np.interp(costs, cost(trace, unit, steps), steps, right=last + 1)


def _evaluations(trace: Trace, steps: Any) -> Array:
    values, gradients, hessians = (np.float64(1) * trace[name][steps] for name in COUNTS)
    total: Array = values + gradients + trace.setup.problem.size * hessians
    # The user's own work on A and b can't be counted, but no step is free.
    return total if trace.is_replayable else np.maximum(total, steps)
