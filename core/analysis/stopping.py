"""Finds where each stopping rule would have ended a run."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.rules import RULES
from descent_lab.core.running.driver import advance
from descent_lab.core.running.trace import Trace

TOLERANCES: Array = np.array([float(f"1e-{power}") for power in range(13)])
_MOST_STEPS = 20_000


class Stops(NamedTuple):
    """Stops tell where one rule would have held, for each tolerance that it reaches."""

    tolerances: Array
    steps: Indices
    errors: Array


def carried_on(trace: Trace, progress: Progress) -> Trace:
    """Repeat a run without its tolerances, for long enough that tight ones would hold too."""
    affordable = min(_MOST_STEPS, 2**32 // (trace.setup.problem.objective.work + 1))
    if trace.steps >= affordable or not trace.is_replayable:
        return trace
    longer = Trace(trace.setup, trace.solver, {"steps": affordable})
    longer.budget = 0
    while longer.outcome is None:
        progress(tr("Running on past the stop"), max(longer.steps, 0) / affordable)
        advance(longer)
    return longer


def stops(trace: Trace, tolerances: Array) -> dict[str, Stops]:
    """Find the stops of every rule that watches one of the run's measures."""
    found, last = {}, trace.steps + 1  # the run may grow meanwhile
    errors = trace["error"] if "error" in trace else np.full(last, np.nan)
    for name, rule in RULES.items():
        if not trace.solver.uses_gradient and rule.measure in ("relative_change", "objective_drop"):
            continue  # these rules watch its whole simplex, which is not recorded
        if rule.measure and rule.measure in trace and not rule.is_rare:
            lowest = np.minimum.accumulate(np.fmin(trace[rule.measure][:last], np.inf))
            steps = np.searchsorted(-lowest, -tolerances, side="right")
            reached = steps < last
            found[name] = Stops(tolerances[reached], steps[reached], errors[steps[reached]])
    return found
