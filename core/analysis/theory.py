"""This module says what theory promises of a run."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.running.trace import Trace


def stable_rate(trace: Trace) -> float | None:
    """Return the learning rate past which the run's solver diverges here, if that is known."""
    curvatures = trace.setup.problem.curvatures
    if not curvatures or not curvatures[1] or trace.solver.is_scheduled:
        return None
    limit = trace.solver.stable_rate(curvatures[1])
    return None if limit is None else float(limit)


@np.errstate(all="ignore")
def gap_bound(trace: Trace, steps: Array) -> Array | None:
    """Return the objective gap that the run must stay under, where theory says anything."""
    curvatures = _curvatures(trace)
    share = trace.solver.gap_bound(*curvatures, steps) if curvatures else None
    return None if share is None else share * trace.at("gap", 0)


@np.errstate(all="ignore")
def gap_factor(trace: Trace) -> float | None:
    """Return the most that each step multiplies the gap by in the end, where theory says."""
    curvatures = _curvatures(trace)
    return trace.solver.gap_factor(*curvatures) if curvatures else None


def _curvatures(trace: Trace) -> tuple[float, float] | None:
    """Return μ and L if the theorems apply: to true gradients and fixed settings, in a bowl."""
    curvatures = trace.setup.problem.curvatures
    if trace.batches or trace.solver.is_scheduled or "gap" not in trace:
        return None
    return curvatures if curvatures and curvatures[0] > 0 else None
