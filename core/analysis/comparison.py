"""Compares the runs with the direct methods, in accuracy and in time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.comparison import (
    UNTIMED,
    Comparison,
    compare_direct,
    comparison_of,
    time_runs,
)
from descent_lab.core.exact.result import Reduced
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.problems.system import LinearSystem
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import Trace


def compare_methods(result: Result, progress: Progress) -> Iterator[Comparison]:
    """Yield a row for each direct method, then for each run repeated on the original A and b."""
    system = required(result.setup.problem.system)
    yield from compare_direct(system.a, system.b, system.exact, progress)
    for entry in result.entries:
        timing = UNTIMED
        if entry.trace.is_replayable:
            timing = time_runs(partial(_repeat, system, entry.trace), progress)
        x = entry.trace.state(entry.trace.steps).x
        yield comparison_of(entry.label, x, timing, system.a, system.b, system.exact)


@np.errstate(all="ignore")
def _repeat(system: LinearSystem, trace: Trace, progress: Progress) -> None:
    """Take the same steps without recording, on an objective that has factorised nothing yet."""
    shown = trace.stepper.objective
    unreduced = Residuals(system.a, system.b, reduced=Reduced(system.a, system.b, 0.0))
    original = unreduced.objective()._replace(penalised=shown.penalised)
    stepper, activity = trace.stepper._replace(objective=original), tr("Timing the solvers")
    for step, _ in enumerate(stepper.states_from(trace.setup.start, trace.steps)):
        if not step % 16:
            progress(activity, None)
