"""Says what theory promises of a run."""

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Order

_NEAR = 0.1
_FLAT = 1e-9
_MAX_UNKNOWNS = 200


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
