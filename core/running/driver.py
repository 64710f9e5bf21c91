"""The one loop that runs every solver.

Steps are taken in blocks and measured afterwards, all at once, which costs far less than
measuring each. Whatever a block computed past the stop is thrown away.
"""

from typing import Any, cast

import numpy as np

from descent_lab.core.experiment.rules import Rules, last_step
from descent_lab.core.running.endings import endings
from descent_lab.core.running.measuring import measure_block, measure_last
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Solver
from descent_lab.core.user_solvers.solver import OwnSolver


def new_trace(setup: Setup, solver: Solver[Any], rules: Rules) -> Trace:
    if solver.is_replayable:
        return Trace(setup, solver, rules)
    return Recording(setup, cast(OwnSolver, solver), rules)


def run(setup: Setup, solver: Solver[Any], rules: Rules) -> Trace:
    """Run a solver until it ends, and return its record."""
    trace = new_trace(setup, solver, rules)
    while trace.outcome is None:
        advance(trace)
    return trace


@np.errstate(all="ignore")
def advance(trace: Trace) -> None:
    """Record one more block of steps, and the outcome if the run ends in it."""
    known, is_fresh = max(trace.steps, 0), trace.steps < 0
    count = min(_block_size(trace, known), last_step(trace.rules) - known)
    # Row 0 is the step already known, which the differences need.
    states, xs, counts, ending = trace.take_steps(count)
    columns = measure_block(trace, xs, known) | counts
    causes = endings(trace, states, xs, columns, known)
    row, outcome = min(causes, key=lambda cause: cause[0], default=(len(xs) - 1, ending))
    if outcome and row:
        measure_last(trace, columns, xs, row)
    first = 0 if is_fresh else 1
    if row >= first:
        rows = slice(first, row + 1)
        trace.record(states[rows], {name: values[rows] for name, values in columns.items()})
    if outcome:
        trace.end(outcome)


def _block_size(trace: Trace, known: int) -> int:
    """Return a size that grows with the run, up to what fits the cache and tens of milliseconds.

    It never depends on the clock, so the same experiment always rounds in the same way.
    """
    objective, size = trace.setup.problem.objective, trace.setup.problem.size
    width, work = size + objective.residual_length, objective.work + trace.solver.work(size)
    most = min(1024, max(7, 2**17 // width), 2**26 // (work + 1))
    return max(1, min(max(32, 2 * known), most))
