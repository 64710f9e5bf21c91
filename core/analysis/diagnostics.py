"""Says what a result's numbers alone would let a reader misunderstand."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.analysis.theory import stable_rate
from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.language import Words, paragraph, tr, tr_lazy
from descent_lab.core.basics.notation import number, percent
from descent_lab.core.basics.settings import values_of
from descent_lab.core.references.reference import Reference
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace


class Closest(NamedTuple):
    """The closest step has the least `truth_error`. Shares are of the truth's own length."""

    step: int
    error: float
    share: float
    last_share: float


def closest(trace: Trace) -> Closest | None:
    """Return the first step with the least error from the truth, if a truth is known."""
    if (truth := trace.setup.problem.truth) is None:
        return None
    errors = trace["truth_error"]
    step = int(np.fmin(errors, np.inf).argmin())
    return Closest(step, float(errors[step]), truth.share(errors[step]), truth.share(errors[-1]))


FAR = 0.01
"""The relative error past which a run is said to be far from x*."""
_ROUNDING, _WORSE = 1e-12, 1.2


def share_of_solution(setup: Setup, error: float) -> float:
    """Return an error as a share of ‖x*‖, which is undefined where x* is the origin."""
    size = norm(setup.reference.x) if setup.reference else 0.0
    return float(error) / size if size else math.nan


def relative_error(trace: Trace) -> float:
    return share_of_solution(trace.setup, trace.at("error", trace.steps))


@np.errstate(all="ignore")
def fate(trace: Trace) -> str:
    """Say if a run converges, crawls, bounces or diverges, whichever rule happened to end it."""
    ending, height = trace.outcome and trace.outcome.name, "gap" if "gap" in trace else "objective"
    if ending in ("diverged", "error"):
        return "diverges" if ending == "diverged" else "converges"
    away = trace[next(name for name in ("error", "gradient_norm", "objective") if name in trace)]
    away, heights = (each[np.isfinite(each)] for each in (away, trace[height]))
    if len(away) < 2 or len(heights) < 2:
        return "converges" if len(away) and not away[0] else "crawls"
    third = max(len(heights) // 3, 1)
    middle, late = heights[-2 * third : -third], heights[-third:]
    before, last, x = (trace.state(max(trace.steps - back, 0)).x for back in (2, 1, 0))
    if ending == "steps" and min(move := norm(x - last), away[-1]) > 1e-6 * away[0]:
        keeps_rising = (np.diff(heights[-2 * third :]) > 0).all() or late.max() > 2 * middle.max()
        if heights[-1] - heights[0] > 1e-9 * abs(heights[0]) and keeps_rising:
            return "diverges"
        has_rises = (np.diff(heights[-third - 1 :]) >= -_ROUNDING * np.abs(late)).any()
        is_level = late.mean() > middle.mean() - abs(middle.mean()) / 2
        if (has_rises and is_level) or norm(x - before) < 1e-4 * move:
            return "bounces"
    return "converges" if away[-1] <= FAR * away[0] else "crawls"


@np.errstate(all="ignore")
def remarks(trace: Trace, with_verdicts: bool = True) -> list[str]:
    """Return the sentences that a reader of one run's numbers needs.

    They state facts, and leave causes to the diagnosis. A lab report gives its student no hints.
    """
    return list(map(str, filter(None, _remarks(trace, with_verdicts))))


def _remarks(trace: Trace, with_verdicts: bool) -> Iterator[Words | None]:
    yield instability(trace)
    is_own, reference = not trace.is_replayable, trace.setup.reference
    has_settled = trace.outcome and trace.outcome.name != "diverged"
    if with_verdicts and is_own and trace.setup.problem.composition and relative_error(trace) > FAR:
        yield tr(
            "x* has the penalty and constraints in it. A and b have none, the gradient has "
            "only the ridge, and problem.prox has the rest."
        )
    if trace.solver.is_penalised:
        yield trace.solver.penalty_remark
    elif trace.outcome and reference:
        distances = norms(reference.points - trace.state(trace.steps).x)
        if has_settled and (nearest := distances.argmin()):
            x = reference.points[nearest]
            yield _nearer_minimum(trace, x, distances[0], advises=with_verdicts)
        if _is_at_an_unlisted_minimum(trace, reference):
            yield tr(
                "f is as low here as at x*, so this may be another minimum, "
                "and its error no failure."
            )
    yield trace.solver.classical_name(trace.setup.problem.objective)
    if not has_settled:
        return
    if (best := closest(trace)) and best.step and best.last_share > _WORSE * best.share + 1e-9:
        yield tr(
            "It was closest to the truth at step {step:,}, {least} off, and ends {last} off.",
            step=best.step,
            least=percent(best.share),
            last=percent(best.last_share),
        )
    if _ends_above_its_start(trace):
        first, last = (number(trace.at("objective", step)) for step in (0, trace.steps))
        yield tr("It ends above its start: f rose from {first} to {last}.", first=first, last=last)


def instability(trace: Trace) -> Words | None:
    """Say so if a run's rate is past the largest stable one."""
    rate, limit = values_of(trace.solver).get("learning_rate"), stable_rate(trace)
    if rate and limit and rate > limit:
        return tr_lazy(
            "The rate {rate} is unstable: the largest stable rate is {limit}.",
            rate=number(rate),
            limit=number(limit),
        )
    return None


def _ends_above_its_start(trace: Trace) -> bool:
    """Say whether f rose by more than rounding the start itself could account for."""
    first, last = trace.at("objective", 0), trace.at("objective", trace.steps)
    start, end = trace.setup.start, trace.state(trace.steps).x
    return norm(end - start) > _ROUNDING * norm(start) and last - first > _ROUNDING * abs(first)


def is_as_low_as_the_solution(trace: Trace, height: float) -> bool:
    if (reference := trace.setup.reference) is None:
        return False
    drop = trace.at("objective", 0) - reference.objective
    return height - reference.objective <= 1e-14 * (abs(drop) + abs(reference.objective))


def _nearer_minimum(trace: Trace, x: Array, distance: float, advises: bool) -> str:
    objective, point = trace.setup.problem.objective, ", ".join(number(each, 4) for each in x)
    if is_as_low_as_the_solution(trace, float(objective.value(x))):
        return tr("Its error is from the minimum at ({point}), which is as low as x*.", point=point)
    said = tr(
        "It ends by the local minimum ({point}), {distance} from x*. Its error is measured to it.",
        distance=number(distance, 3),
        point=point,
    )
    return paragraph([said, tr("Try another start.") if advises else ""])


def _is_at_an_unlisted_minimum(trace: Trace, reference: Reference) -> bool:
    """Say whether x is far from an x* that may not be the nearest minimum, and f is as low."""
    share, first = relative_error(trace), trace.at("error", 0)
    if math.isnan(share) and first:
        share = trace.at("error", trace.steps) / first
    # A search would have listed an isolated minimum, and near a very flat one any gap is tiny.
    size = reference.objective if trace.setup.minima.is_searched else trace.at("gap", 0)
    is_as_low = trace.at("gap", trace.steps) <= _ROUNDING * abs(size)
    return reference.kind != "exact" and share > FAR and is_as_low
