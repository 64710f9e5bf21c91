"""This module measures how fast a run converged, to set beside what theory expects."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Order

_RESOLVED = 1e-20
_ROUNDING = 1e-13
_SUDDEN = math.log(1e-3)


@np.errstate(all="ignore")
def observed_rate(trace: Trace) -> float | Order | None:
    """Return what a step multiplied the gap by, on average over the later half of the run.

    Steps after the gap was lost in rounding don't count. A run whose last steps gained far more
    than that average has an order instead.
    """
    reference = trace.setup.reference
    if reference is None or trace.steps < 1 or not trace.at("gap", 0) > 0:
        return None
    gaps = trace["gap"]
    floor = max(_RESOLVED * gaps[0], _ROUNDING * abs(reference.objective))
    is_lost = gaps <= floor
    last = int(is_lost.argmax()) if is_lost.any() else len(gaps) - 1
    if last == 0:
        return None
    if last == 1 and is_lost[1]:
        return 0.0
    span = max(2 * (last // 4), min(last, 2))  # even, so that a zigzag cancels
    mean = (np.log(max(gaps[last], floor)) - np.log(gaps[last - span])) / span
    if order := _order(np.log(gaps[max(last - 4, 0) : last + 1].clip(floor)), is_lost[last]):
        return order
    return float(np.exp(mean)) if np.isfinite(mean) else None


def _order(logs: Array, is_cut_short: bool) -> Order | None:
    """Return the order that the last few gaps show, if their falls grow."""
    falls = np.diff(logs)
    if len(falls) < 2 or not falls[-2:].min() < _SUDDEN:
        return None
    whole = falls[:-1] if is_cut_short else falls
    if len(whole) >= 3 and whole[-3] < 0 and (whole[-2:] < 1.6 * whole[-3:-1]).all():
        return Order.QUADRATIC
    half = len(falls) // 2
    return Order.SUPERLINEAR if falls[half:].min() < 1.3 * falls[:half].min() else None
