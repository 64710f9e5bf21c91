"""Says what a result's numbers alone would let a reader misunderstand."""

import math

import numpy as np

from descent_lab.core.analysis.closest import semi_convergence
from descent_lab.core.analysis.theory import stable_rate
from descent_lab.core.basics.arrays import norm, norms
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, percent
from descent_lab.core.basics.settings import values_of
from descent_lab.core.experiment.rules import tolerances
from descent_lab.core.references.reference import Reference
from descent_lab.core.running.endings import FALLEN, STATIONARY
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace

FAR = 0.01
"""The relative error past which a run that stopped by itself is said to have stopped early."""
_ROUNDING = 1e-12
_PATIENCE = 20
_DELIBERATE = ("error", "discrepancy")
"""The rules whose limit says how far from x* the user means to stop."""


def share_of_solution(setup: Setup, error: float) -> float:
    """Return an error as a share of ‖x*‖, which is undefined where x* is the origin."""
    size = norm(setup.reference.x) if setup.reference else 0.0
    return float(error) / size if size else math.nan


def relative_error(trace: Trace) -> float:
    """Return a run's last error as a share of ‖x*‖."""
    return share_of_solution(trace.setup, trace.at("error", trace.steps))


@np.errstate(all="ignore")
def remarks(trace: Trace, with_verdicts: bool = True) -> list[str]:
    """Return the sentences that a reader of one run's numbers needs.

    The verdicts, such as that a rule fired early, are what a lab asks its student to conclude.
    """
    said, ending = _on_the_rate(trace), trace.outcome.name if trace.outcome else ""
    if ending == "stationary" and _is_wedged(trace):
        said.append(
            tr("The gradient is not small here: x is at a kink, or at the edge of f's domain.")
        )
    if ending not in ("", "diverged") and _is_at_a_saddle(trace):
        said.append(tr("It ends at a saddle or a maximum: f is level there, but curves down."))
    is_own = not trace.is_replayable
    if with_verdicts and is_own and trace.setup.problem.composition and relative_error(trace) > FAR:
        said.append(
            tr(
                "x* has the penalty and constraints in it. A and b have none, the gradient has "
                "only the ridge, and problem.prox has the rest."
            )
        )
    if trace.solver.is_penalised:
        said.append(str(trace.solver.penalty_remark))
    elif trace.outcome and trace.setup.reference:
        stopped_itself = ending in tolerances(trace.rules) and ending not in _DELIBERATE
        stopped_itself = with_verdicts and stopped_itself and not trace.setup.noise
        if ending != "diverged":
            said += _on_the_nearest_minimum(trace, trace.setup.reference)
        said += _on_the_error_left(trace, trace.setup.reference, stopped_itself)
    if classical := trace.solver.classical_name(trace.setup.problem.objective):
        said.append(classical)
    if with_verdicts and ending == "steps" and _is_held_back_by_scales(trace):
        said.append(
            tr("The unknowns' scales differ widely, which slows it. Try precondition=true.")
        )
    if ending not in ("", "diverged"):
        said += semi_convergence(trace)
    if ending not in ("", "diverged") and _ends_above_its_start(trace):
        first, last = trace.at("objective", 0), trace.at("objective", trace.steps)
        said.append(
            tr(
                "It ends above its start: f rose from {first} to {last}.",
                first=number(first),
                last=number(last),
            )
        )
    return said


def _is_held_back_by_scales(trace: Trace) -> bool:
    """Say whether a run that could be preconditioned is still far from x* for want of it."""
    is_plain = trace.solver.can_precondition and not trace.solver.is_preconditioned
    is_far = trace.steps >= _PATIENCE and relative_error(trace) > FAR
    return (
        is_plain
        and is_far
        and bool(trace.setup.problem.observations)
        and trace.setup.is_badly_scaled
    )


def _on_the_rate(trace: Trace) -> list[str]:
    rate, limit = values_of(trace.solver).get("learning_rate"), stable_rate(trace)
    if rate and limit and rate > limit:
        return [
            tr(
                "The rate {rate} is unstable: the largest stable rate is {limit}.",
                rate=number(rate),
                limit=number(limit),
            )
        ]
    if rate and trace.outcome and trace.outcome.name == "diverged" and trace.outcome != FALLEN:
        return [tr("Try a smaller rate.")]
    is_frozen = trace.outcome == STATIONARY and trace.solver.is_scheduled and _is_on_a_slope(trace)
    if is_frozen and rate and trace.at("learning_rate", trace.steps) < 1e-6 * rate:
        return [tr("The rate has decayed to nothing before the minimum. Let it decay more slowly.")]
    return []


def _ends_above_its_start(trace: Trace) -> bool:
    """Say whether f rose by more than rounding the start itself could account for."""
    first, last = trace.at("objective", 0), trace.at("objective", trace.steps)
    start, end = trace.setup.start, trace.state(trace.steps).x
    return norm(end - start) > _ROUNDING * norm(start) and last - first > _ROUNDING * abs(first)


def _is_wedged(trace: Trace) -> bool:
    """Say whether a solver with no rate to blame has stopped on a slope."""
    if "learning_rate" in values_of(trace.solver) or trace.setup.problem.objective.is_quadratic:
        return False
    return _is_on_a_slope(trace)


def _is_on_a_slope(trace: Trace) -> bool:
    return trace.at("gradient_norm", trace.steps) > max(1e-3 * trace.setup.scale.gradient, 1e-6)


def _is_at_a_saddle(trace: Trace) -> bool:
    """Say whether a run has come to level ground that curves down some way."""
    objective, slopes = trace.setup.problem.objective, trace["gradient_norm"]
    if objective.residual or not objective.hessian or not slopes[-1] <= 1e-4 * slopes[0]:
        return False
    state = trace.state(trace.steps)
    hessian = objective.hessian(state.x)
    if not np.isfinite(hessian).all():
        return False
    curvatures = np.linalg.eigvalsh(hessian)
    # The slope must be small beside that curvature too, or this is only a bend in a valley.
    is_level = norm(state.gradient) <= -1e-3 * curvatures[0] * norm(state.x - trace.setup.start)
    return bool(is_level and curvatures[0] < -1e-6 * abs(curvatures).max())


def _on_the_nearest_minimum(trace: Trace, reference: Reference) -> list[str]:
    distances = norms(reference.points - trace.state(trace.steps).x)
    if distances.argmin() == 0:
        return []
    nearest = reference.points[distances.argmin()]
    return [
        tr(
            "It ends {distance} from x*. Its error is from the nearer minimum at ({point}).",
            distance=number(distances[0], 3),
            point=", ".join(number(coordinate, 4) for coordinate in nearest),
        )
    ]


def _is_at_an_unlisted_minimum(trace: Trace) -> bool:
    """Say whether f is as low as at an x* that is not known to be the nearest minimum."""
    reference, gap = trace.setup.reference, trace.at("gap", trace.steps)
    if reference is None or reference.kind == "exact":
        return False
    # A search would have listed an isolated minimum, and near a very flat one any gap is tiny.
    size = reference.objective if trace.setup.minima.is_searched else trace.at("gap", 0)
    return gap <= _ROUNDING * abs(size)


def _on_the_error_left(trace: Trace, reference: Reference, stopped_itself: bool) -> list[str]:
    share, first = relative_error(trace), trace.at("error", 0)
    is_relative = not math.isnan(share)
    if not is_relative and first:
        share = trace.at("error", trace.steps) / first
    if len(reference.points) > 1:
        early = tr(
            "The rule fired early: x is still {distance} from the nearest minimum.",
            distance=number(trace.at("error", trace.steps), 3),
        )
    elif not is_relative:
        early = tr(
            "The rule fired early: x is still {share} of its first distance from x*.",
            share=percent(share),
        )
    else:
        early = tr(
            "The rule fired early: x is still {share} of ‖x*‖ from x*.", share=percent(share)
        )
    if not share > FAR:
        return []
    if _is_at_an_unlisted_minimum(trace):
        return [
            tr(
                "f is as low here as at x*, so this may be another minimum, "
                "and its error no failure."
            )
        ]
    return [early] if stopped_itself else []
