"""Measures how fast a run converged, to set beside what theory expects."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Order

_RESOLVED = 1e-20
_ROUNDING = 1e-13
_SUDDEN = math.log(0.05)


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
    logs = np.log(gaps[: last + 1].clip(floor))
    if order := _order(logs, bool(is_lost[last])):
        return order
    later = logs[max(min(last // 2, last - 2), 0) :]
    steps = np.arange(len(later)) - (len(later) - 1) / 2
    slope = steps @ later / (steps @ steps)  # of the least-squares line, so that zigzags cancel
    return float(np.exp(slope)) if np.isfinite(slope) else None


def _order(logs: Array, is_cut_short: bool) -> Order | None:
    """Return the order that the logarithms of the gaps show, if their last falls stand out."""
    falls = np.diff(logs)
    if len(falls) < 2:
        return None
    earlier, latest = np.split(falls, [max(len(falls) - 3, len(falls) // 2)])
    if not (latest.max() < 0 and latest.mean() < min(_SUDDEN, 1.5 * earlier.mean())):
        return None
    whole = falls[:-1] if is_cut_short else falls
    doubles = len(whole) >= 3 and whole[-3] < 0 and (whole[-2:] < 1.6 * whole[-3:-1]).all()
    return Order.QUADRATIC if doubles else Order.SUPERLINEAR
