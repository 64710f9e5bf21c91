"""Measures how accurate and how fast each method is on one problem."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, dense, norm
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.direct import METHODS, Breakdown, Method, orthogonality_loss
from descent_lab.core.exact.result import Exact

REPEATS = 20
TIME_BUDGET = 4.0
"""The seconds that the runs of one method may take in all."""


class Timing(NamedTuple):
    mean: float
    spread: float
    """The standard deviation, in seconds like the mean. NaN for a single run."""
    repeats: int


UNTIMED = Timing(math.nan, math.nan, 0)


@dataclass(frozen=True)
class Comparison:
    """A comparison is one row of the table. After a breakdown there are no figures."""

    title: str
    breakdown: str | None = None
    distance: float = math.nan
    """‖x − x*‖."""
    residual_norm: float = math.nan
    gradient_norm: float = math.nan
    """‖Aᵀr‖."""
    orthogonality_loss: float = math.nan
    """‖QᵀQ − I‖ in the Frobenius norm, for a method that has a Q."""
    timing: Timing = UNTIMED


def time_runs(work: Callable[[Progress], object], progress: Progress = quietly) -> Timing:
    """Time repeated runs, stopping the clock during their reports, where they may have to wait."""
    times: list[float] = []

    def off_the_clock(activity: str, fraction: float | None) -> None:
        paused = perf_counter()
        progress(activity, fraction)
        times[-1] -= perf_counter() - paused

    while len(times) < REPEATS and sum(times) + max(times, default=0) <= TIME_BUDGET:
        progress(tr("Timing"), max(len(times) / REPEATS, sum(times) / TIME_BUDGET))
        times.append(0.0)
        began = perf_counter()
        work(off_the_clock)
        times[-1] += perf_counter() - began
    spread = statistics.stdev(times) if len(times) > 1 else math.nan
    return Timing(statistics.fmean(times), spread, len(times))


@np.errstate(all="ignore")
def comparison_of(
    title: str, x: Array, timing: Timing, a: Matrix, b: Array, exact: Exact, loss: float = math.nan
) -> Comparison:
    """Return the row for any x, however it was found, with its `loss` of orthogonality."""
    residual = b - a @ x
    figures = norm(x - exact.x), norm(residual), norm(np.asarray(a.T @ residual))
    return Comparison(title, None, *figures, loss, timing)


def compare_direct(
    a: Matrix, b: Array, exact: Exact, progress: Progress = quietly
) -> Iterator[Comparison]:
    """Yield a row for each of `METHODS`."""
    for count, method in enumerate(METHODS.values()):
        yield _compare_method(method, a, b, exact, progress, count / len(METHODS))


def _compare_method(
    method: Method, a: Matrix, b: Array, exact: Exact, progress: Progress, done: float
) -> Comparison:
    def report(activity: str, fraction: float | None) -> None:
        progress(tr("Timing {method}", method=method.title), done)

    try:
        x, basis = method.attempt(a, b, exact, report)
    except Breakdown as breakdown:
        return Comparison(str(method.title), breakdown.reason)
    loss = math.nan if basis is None else orthogonality_loss(basis())
    with np.errstate(all="ignore"):
        timing = time_runs(partial(method.solve, dense(a), b), report)
    return comparison_of(str(method.title), x, timing, a, b, exact, loss)
