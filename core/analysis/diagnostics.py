"""What a result means, in numbers and in words."""

import math
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.notation import number, percent, point
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.exact.comparison import TITLES
from descent_lab.core.experiment.rules import tolerances
from descent_lab.core.problems.linear.data import Data
from descent_lab.core.problems.linear.fitted import Fitted
from descent_lab.core.problems.quadratic import ConstantCurvature
from descent_lab.core.running.driver import FALLEN
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers import SOLVERS

FAR = 0.01
"""The relative error past which a run that stopped by itself is said to have stopped early."""


def share_of_solution(setup: Setup, error: float) -> float:
    """Undefined where x* is the origin."""
    size = norm(setup.solution.x) if setup.solution else 0.0
    return float(error) / size if size else math.nan


def relative_error(trace: Trace) -> float:
    return share_of_solution(trace.setup, trace.at("error", trace.steps))


def stable_rate(trace: Trace) -> float | None:
    curvatures = trace.setup.problem.curvatures
    limit = trace.solver.stable_rate(curvatures[1]) if curvatures and curvatures[1] else None
    return None if limit is None else float(limit)


def _is_wedged(trace: Trace) -> bool:
    """Whether a line search that can move no further is still on a slope."""
    if not trace.solver.needs or isinstance(trace.setup.problem, ConstantCurvature):
        return False
    return trace.at("gradient_norm", trace.steps) > max(1e-3 * trace.setup.scale.gradient, 1e-6)


def _is_at_an_unlisted_minimum(trace: Trace) -> bool:
    """Only an exact solution is known to be the nearest."""
    solution, gap = trace.setup.solution, trace.at("gap", trace.steps)
    return bool(solution and solution.label != "exact" and gap <= 1e-12 * abs(trace.at("gap", 0)))


def remarks(trace: Trace) -> list[str]:
    """What the numbers alone would let a reader misunderstand."""
    said, ending = [], trace.outcome.name if trace.outcome else ""
    rate, limit = getattr(trace.solver, "learning_rate", None), stable_rate(trace)
    if rate and limit and rate > limit:
        said.append(
            f"The rate {number(rate)} is unstable: the largest stable rate is {number(limit)}."
        )
    elif rate and ending == "diverged" and trace.outcome != FALLEN:
        said.append("Try a smaller rate.")
    if ending == "stationary" and _is_wedged(trace):
        said.append("The gradient is not small here: x is at a kink, or at the edge of f's domain.")
    if trace.solver.is_penalised:
        said.append(
            "With a penalty it heads for a different point than x*, so the error that remains "
            "is no failure."
        )
    elif trace.outcome and trace.setup.solution:
        said += _on_the_error_left(trace, ending in tolerances(trace.rules) and ending != "error")
    return said


def _on_the_error_left(trace: Trace, stopped_itself: bool) -> list[str]:
    share, of = relative_error(trace), "‖x*‖"
    if math.isnan(share) and (first := trace.at("error", 0)):
        share, of = trace.at("error", trace.steps) / first, "its first distance"
    if not share > FAR:
        return []
    if _is_at_an_unlisted_minimum(trace):
        return [
            "f is as low here as at x*, so this may be another minimum, and its error no failure."
        ]
    return [f"The rule fired early: x is still {percent(share)} of {of} from x*."] * stopped_itself


def notices(result: Result) -> list[str]:
    """All that there is to say about the problem and the runs that could not take part."""
    setup, experiment = result.setup, result.experiment
    said = [*setup.problem.notices, *(setup.solution.remarks if setup.solution else ())]
    for run in experiment.runs:
        if reason := setup.obstacle(SOLVERS[run.solver]):
            said.append(f"{SOLVERS[run.solver].title} can't run here. {reason}")
    chosen = (experiment.rules if run.rules is None else run.rules for run in experiment.runs)
    if setup.solution is None and any("error" in rules for rules in chosen):
        said.append("No minimum is known here, so the error rule never holds.")
    return said


def conditions(result: Result) -> str:
    """What a reader needs, besides the solvers, to repeat the runs."""
    experiment, setup, said = result.experiment, result.setup, []
    if isinstance(source := experiment.source, Data):
        origin = " + ".join(file.path.name for file in source.files) or "a pasted table"
        said.append(f"The data is {source.choice.summary}, from {origin}.")
    if not setup.start.any():
        said.append("The start is zero.")
    elif setup.problem.size <= 12 or isinstance(experiment.start, tuple):
        said.append(f"The start is {point(setup.start, 9)}.")
    else:
        said.append(f"The start is drawn from seed {experiment.seed}.")
    if setup.batches:
        said.append(f"Batches of {setup.batches.size} rows are drawn from seed {experiment.seed}.")
    if isinstance(setup.problem, Fitted):
        said.append(f"Method for x*: {TITLES[experiment.exact]}.")
    return " ".join(said)


def summary(result: Result) -> dict[str, Any]:
    """The result as strict JSON values, at full precision."""
    problem, solution = result.setup.problem, result.setup.solution
    shape = {"rows": None, "columns": problem.size, "rank": None, "condition": None}
    exact = {"x": None, "objective": None} | (
        {
            "x": problem.reported(solution.x),
            "objective": solution.objective,
            "kind": solution.label,
        }
        if solution
        else {}
    )
    whole = {
        "problem": shape | problem.summary() | {"names": problem.names},
        "exact": exact,
        "regression": problem.regression.as_json() if isinstance(problem, Fitted) else None,
        "runs": [_run_summary(entry) for entry in result.entries],
        "notices": notices(result),
    }
    return {key: _strict(value) for key, value in whole.items()}


def _run_summary(entry: Entry) -> dict[str, Any]:
    trace = entry.trace
    assert trace.outcome
    return {
        "solver": trace.solver.name,
        "label": entry.label,
        "settings": {key: getattr(trace.solver, key) for key in settings_of(trace.solver)},
        "outcome": trace.outcome.name,
        "message": trace.outcome.message,
        "remarks": remarks(trace),
        "steps": trace.steps,
        "x": trace.setup.problem.reported(trace.state(trace.steps).x),
        "error": None,
        **{name: trace.at(name, trace.steps) for name in trace.measures},
        "relative_error": relative_error(trace),
    }


def _strict(value: Any) -> Any:
    match value:
        case dict():
            return {key: _strict(item) for key, item in value.items()}
        case np.ndarray() | np.generic():
            return _strict(value.tolist())
        case list() | tuple():
            return [_strict(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value
