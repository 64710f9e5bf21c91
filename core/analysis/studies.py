"""Questions about a run that take more computing than the run itself."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from descent_lab.core.analysis.diagnostics import share_of_solution
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.notation import counted
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.comparison import Comparison, compare_direct, comparison_of, time_runs
from descent_lab.core.experiment.rules import RULES
from descent_lab.core.problems.linear.least_squares import LeastSquares
from descent_lab.core.reporting.tables import Cell, Rough, Share, Table
from descent_lab.core.running.driver import advance
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace

TOLERANCES: Array = np.array([float(f"1e-{power}") for power in range(13)])


class Stops(NamedTuple):
    """Where one rule would have stopped, for each tolerance that it reaches."""

    tolerances: Array
    steps: Indices
    errors: Array


def carried_on(trace: Trace, progress: Progress) -> Trace:
    """The same run without its tolerances, for long enough that tight ones would hold too."""
    affordable = min(20_000, 2**32 // (trace.setup.problem.work + 1))
    if trace.steps >= affordable:
        return trace
    longer = Trace(trace.setup, trace.solver, {"steps": affordable})
    longer.budget = 0
    while longer.outcome is None:
        progress("Running on past the stop", max(longer.steps, 0) / affordable)
        advance(longer)
    return longer


def stops(trace: Trace, tolerances: Array) -> dict[str, Stops]:
    found, last = {}, trace.steps + 1  # the run may grow meanwhile
    errors = trace["error"] if "error" in trace else np.full(last, np.nan)
    for name, rule in RULES.items():
        if rule.measure and rule.measure in trace:
            lowest = np.minimum.accumulate(np.fmin(trace[rule.measure][:last], np.inf))
            steps = np.searchsorted(-lowest, -tolerances, side="right")
            reached = steps < last
            found[name] = Stops(tolerances[reached], steps[reached], errors[steps[reached]])
    return found


def stops_table(trace: Trace) -> Table:
    rows: list[list[Cell]] = [
        [
            str(RULES[name].limit.label).removesuffix(" below"),
            float(tolerance),
            int(step),
            float(error),
            Share(share_of_solution(trace.setup, error)),
        ]
        for name, found in stops(trace, TOLERANCES[1:7]).items()
        for tolerance, step, error in zip(*found, strict=True)
    ]
    return Table(["Rule", "Tolerance", "Stops at", "‖x − x*‖", "Error ÷ ‖x*‖"], rows)


def compare_methods(result: Result, progress: Progress) -> Iterator[Comparison]:
    """The direct methods, then each run repeated on the original A and b without recording."""
    problem = result.setup.problem
    assert isinstance(problem, LeastSquares)
    yield from compare_direct(problem.a, problem.b, problem.exact, progress)
    plain = replace(result.setup, problem=problem.without_shortcuts())
    for entry in result.entries:
        timing = time_runs(partial(_repeat, plain, entry.trace), progress)
        x = entry.trace.state(entry.trace.steps).x
        yield comparison_of(entry.label, x, timing, problem.a, problem.b, problem.exact)


@np.errstate(all="ignore")
def _repeat(setup: Setup, trace: Trace, progress: Progress) -> None:
    first = setup.first_state(trace.solver, setup.start)
    for step, _ in enumerate(setup.states_after(trace.solver, first, 0, trace.steps)):
        if not step % 16:
            progress("Timing the solvers", None)


def methods_table(comparisons: list[Comparison]) -> Table:
    headers = ["Method", "‖x − x*‖", "‖Ax − b‖", "‖Aᵀr‖", "‖QᵀQ − I‖", "ms", "± ms"]
    return Table(headers, [_method_row(comparison) for comparison in comparisons])


def _method_row(found: Comparison) -> list[Cell]:
    if found.breakdown:
        return [found.title, found.breakdown]
    mean, spread, _ = found.timing
    sizes = (found.gradient_norm, found.orthogonality_loss, 1e3 * mean, 1e3 * spread)
    distance = Rough(found.distance) if found.distance < 1e-4 else found.distance
    return [found.title, distance, found.residual_norm, *map(Rough, sizes)]


def timing_method(comparisons: list[Comparison]) -> str:
    counts = sorted({found.timing.repeats for found in comparisons if not found.breakdown})
    fewest = f"{counts[0]} to " if len(counts) > 1 else ""
    return f"Times are means of {fewest}{counted(counts[-1], 'run')} on the original A and b."


def gap_bound(trace: Trace, steps: Array) -> Array | None:
    """The objective gap that theory says the run stays under, where theory says anything."""
    curvatures = trace.setup.problem.curvatures
    if not curvatures or not curvatures[0] or trace.setup.batches or "gap" not in trace:
        return None
    with np.errstate(all="ignore"):
        share = trace.solver.gap_bound(*curvatures, steps)
        return None if share is None else share * trace.at("gap", 0)


@lru_cache(maxsize=64)
def sample_steps(last: int, dense: int, sparse: int) -> Indices:
    """Every early step, then neighbouring pairs further and further apart, so zigzags show."""
    if last <= dense + 2 * sparse:
        return np.arange(last + 1)
    later = np.geomspace(dense, last - 1, sparse).round().astype(np.intp)
    return np.unique(np.concatenate([np.arange(dense), later, later + 1]))
