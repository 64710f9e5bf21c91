"""This module says what theory promises of a run."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.running.trace import Trace


def stable_rate(trace: Trace) -> float | None:
    """Return the learning rate past which the run's solver diverges here, if that is known."""
    curvatures = trace.setup.problem.curvatures
    limit = trace.solver.stable_rate(curvatures[1]) if curvatures and curvatures[1] else None
    return None if limit is None else float(limit)


@np.errstate(all="ignore")
def gap_bound(trace: Trace, steps: Array) -> Array | None:
    """Return the objective gap that the run must stay under, where theory says anything."""
    curvatures = trace.setup.problem.curvatures
    if not curvatures or not curvatures[0] or trace.setup.batches or "gap" not in trace:
        return None
    share = trace.solver.gap_bound(*curvatures, steps)
    return None if share is None else share * trace.at("gap", 0)
