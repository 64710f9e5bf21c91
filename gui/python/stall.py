"""Takes in the point at which somebody else's optimiser stopped, with its problem."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast
from weakref import ref

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.diagnosis.verdict import Verdict
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.given_functions import GivenFunctions
from descent_lab.core.user_solvers.histories import History
from descent_lab.core.user_solvers.recorded import NAME, Recorded
from descent_lab.gui.python.keywords import experiment_from_keywords
from descent_lab.gui.python.spelling import Call, Code


@dataclass(frozen=True)
class _Stop(Recorded):
    """A history of one point, the start that it was first given, with what is known of it."""

    verdict: Verdict | None = field(default=None, compare=False)

    @override
    def read(self, problem: Problem, start: Array, progress: Progress) -> list[Self]:
        if self.read_for is None:
            return [replace(self, read_for=ref(problem))._holding(History("", start[None]))]
        return [self if self.read_for() is problem else replace(self, verdict=None)]


def with_stop(experiment: Experiment, verdict: Verdict) -> Experiment:
    """Return the experiment with the start as its one run, which needs no second diagnosis."""
    stop = Run(NAME, rules={}, origin=_Stop(tr("Your optimiser"), verdict=verdict))
    return replace(experiment, runs=(stop,)).with_view(plots=("tab", "objective"))


def stalled_problem(
    f: Any, x: Any, grad: Any, bounds: Any, subject_to: Any, names: Sequence[str] | None, call: Call
) -> tuple[Experiment, Problem]:
    """Return an experiment that starts at the point, and its problem, and note them in `call`."""
    given = {"f": f, "grad": grad, "start": getattr(x, "x", x)}
    given |= {"bounds": bounds, "subject_to": subject_to}
    call.note((), given)
    if hasattr(x, "x") and (name := call.name_of(x)):
        call.note((), {"start": Code(f"{name}.x")})
    if np.any(getattr(x, "active_mask", 0)) and bounds is None:
        raise InputError(tr("This result lies on a bound. Give the same bounds here."))
    # Differences would have cost an evaluation for each unknown. Status 2 is a failed line search.
    had_gradient = getattr(x, "njev", 0) and x.njev * len(x.x) > x.nfev
    if had_gradient and grad is None and x.status == 2 and not hasattr(x, "cost"):
        raise InputError(
            tr("This search failed with a gradient of yours. Give it as grad, to have it checked.")
        )
    # SLSQP lists its constraints' multipliers, and trust-constr their values, after any bounds'.
    others = len(getattr(x, "constr", ())) - (bounds is not None)
    if subject_to is None and (np.any(getattr(x, "multipliers", 0)) or others > 0):
        raise InputError(
            tr(
                "This result is under constraints. Give linear ones as subject_to, such as "
                "“x1 + x2 <= 1”. Others can't be diagnosed."
            )
        )
    if hasattr(x, "cost") and callable(f) and np.ndim(residuals := f(x.x.copy())):
        if not math.isclose(np.sum(np.square(x.fun)) / 2, x.cost, rel_tol=1e-4):
            raise InputError(
                tr("This fit has a robust loss. Give as f the cost that it minimised.")
            )
        given |= _squares(f, grad, isinstance(residuals, np.ndarray), call)
    experiment = experiment_from_keywords((), given)
    source = cast(GivenFunctions, experiment.source)
    if names is not None:
        source = replace(source, names=tuple(map(str, names)))
        if not len(source.start) == len(source.names) == len(set(source.names)):
            message = tr(
                "Give {count:,} different names, one for each unknown.", count=len(source.start)
            )
            raise InputError(message)
        if subject_to or isinstance(bounds, dict | str):  # they may use names that `run` lacks
            call.note((), {"bounds": object()})
    problem = source.build(quietly)
    for modifier in experiment.modifiers:
        problem = modifier.apply(problem, quietly)
    return replace(experiment, source=source), problem


def _squares(residuals: Any, jacobian: Any, gives_array: bool, call: Call) -> dict[str, Any]:
    """Return the cost that `least_squares` minimises, and its gradient if there is a Jacobian."""
    r, j = call.name_of(residuals), call.name_of(jacobian)
    given = {"f": lambda x: np.sum(np.square(residuals(x))) / 2}
    given["f"].__name__ = getattr(residuals, "__name__", "f")  # it is the window's title
    written = {"f": Code(f"lambda x: ({r}(x) ** 2).sum() / 2")}
    if callable(jacobian):
        given["grad"] = lambda x: np.asarray(residuals(x)) @ jacobian(x)
        written["grad"] = Code(f"lambda x: {r}(x) @ {j}(x)")
    call.note((), written if r and gives_array and (j or not callable(jacobian)) else given)
    return given
