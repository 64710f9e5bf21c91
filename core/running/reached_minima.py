"""Adds the minima that runs reach to a reference that was only searched for."""

import numpy as np

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment.rules import last_step
from descent_lab.core.running.driver import advance
from descent_lab.core.running.endings import is_cancelled
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace

_SCOUTING_STEPS, _SCOUTING_WORK = 1000, 5 * 10**8


def with_minima_reached(setup: Setup, traces: list[Trace], progress: Progress) -> Setup:
    """Return the set-up whose reference holds the minima that the runs reach or are heading for.

    Each run's place is taken at a fixed step, so that the reference is settled before anything is
    shown, and depends on the experiment alone. Later finds are left to `with_lower_minimum`.
    """
    if not setup.minima.is_searched:
        return setup
    places = [setup.start]
    scouted = min(_SCOUTING_STEPS, _SCOUTING_WORK // setup.problem.objective.work)
    for trace in (each for each in traces if each.is_replayable):  # the user's code may hang
        while trace.outcome is None and trace.steps < scouted:
            progress(tr("Running the solvers"), trace.steps / last_step(trace.rules))
            advance(trace)
        if trace.outcome is None or trace.outcome.name != "diverged":
            places.append(trace.state(min(trace.steps, scouted)).x)
    old, new = setup.reference, setup.minima.reference(places, progress)
    is_same = np.array_equal(old.points, new.points) if old and new else old is new
    return setup if is_same else setup.judged_against(new)


def with_lower_minimum(setup: Setup, traces: list[Trace]) -> Setup | None:
    """Return the set-up with another x*, if a finished run has led to a lower minimum."""
    old = setup.reference
    if not (old and setup.minima.is_searched) or any(map(is_cancelled, traces)):
        return None
    bar = old.objective - 1e-9 * abs(old.objective)
    lowest = [(trace, int(np.nanargmin(trace["objective"]))) for trace in traces]
    places = [trace.state(step).x for trace, step in lowest if trace.at("objective", step) < bar]
    new = setup.minima.reference([setup.start, *old.points, *places]) if places else None
    if new is None or new.objective >= bar or np.allclose(new.x, old.x, rtol=1e-6, atol=0):
        return None
    return setup.judged_against(new)
