"""What a run's steps cost, how fast it converged, and what theory promises of it."""

import math
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.running.stepping import COUNTS
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Order

_NEAR = 0.1
_FLAT = 1e-9
_MAX_UNKNOWNS = 200
_RESOLVED = 1e-20
_ROUNDING = 1e-13
_SUDDEN = math.log(0.05)


def stable_rate(trace: Trace) -> float | None:
    """Return the learning rate past which the run's solver diverges here, if that is known."""
    curvatures = trace.setup.curvatures_for(trace.solver)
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
def expected_rate(trace: Trace) -> float | Order | None:
    """Return the most that a step multiplies the gap by in the end, or the order of convergence.

    Off a quadratic, theory speaks only of a run that is closing on a minimum shaped like a bowl.
    """
    if curvatures := _curvatures(trace):
        factor = trace.solver.gap_factor(*curvatures)
        return trace.solver.local_rate(*curvatures) if factor is None else factor
    curvatures = _local_curvatures(trace)
    return trace.solver.local_rate(*curvatures) if curvatures else None


def _is_plain(trace: Trace) -> bool:
    """Say whether a run has what the theorems assume: true gradients, and fixed settings."""
    return "gap" in trace and not (trace.batches or trace.solver.is_scheduled)


def _curvatures(trace: Trace) -> tuple[float, float] | None:
    curvatures = trace.setup.curvatures_for(trace.solver)
    return curvatures if _is_plain(trace) and curvatures and curvatures[0] > 0 else None


def _local_curvatures(trace: Trace) -> tuple[float, float] | None:
    setup, objective = trace.setup, trace.setup.problem.objective
    is_smooth = not (objective.proximal or objective.is_quadratic or trace.solver.is_preconditioned)
    if not (_is_plain(trace) and is_smooth and setup.reference and objective.hessian):
        return None
    is_near = trace.at("error", trace.steps) < _NEAR * trace.at("error", 0)
    if not is_near or setup.problem.size > _MAX_UNKNOWNS:
        return None
    points = setup.reference.points
    hessian = objective.hessian(points[norms(points - trace.state(trace.steps).x).argmin()])
    if not np.isfinite(hessian).all():
        return None
    least, greatest = np.linalg.eigvalsh(hessian)[[0, -1]].tolist()
    return (least, greatest) if least > _FLAT * setup.scale.curvature else None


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
