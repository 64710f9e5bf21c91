"""Sums up a result: its conditions in words, and its numbers as JSON."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from descent_lab.core.analysis.diagnostics import closest, fate, relative_error
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.theory import EVALUATIONS, PASSES, cost, expected_rate, observed_rate
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.language import paragraph, tr
from descent_lab.core.basics.notation import point, with_plain_numbers
from descent_lab.core.basics.settings import values_of
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.experiment.description import NAMED_STARTS
from descent_lab.core.problems.proximal import listed
from descent_lab.core.reporting import departures
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.starts import START_FROM_MINIMUM
from descent_lab.core.running.stepping import COUNTS
from descent_lab.core.solvers.base import Order
from descent_lab.core.user_solvers import recorded


def conditions(result: Result) -> str:
    """Say what a reader needs, besides the solvers, to repeat the runs."""
    return paragraph(_conditions(result))


def _conditions(result: Result) -> Iterator[str]:
    experiment, setup = result.experiment, result.setup
    if (data := experiment.data) and (fitted := setup.problem.observations):
        origin = " + ".join(file.path.name for file in data.files) or tr("a pasted table")
        yield tr("The data is {model}, from {origin}.", model=fitted.model, origin=origin)
    if setup.feasible:
        texts = listed([constraint.text for constraint in setup.feasible.constraints])
        yield tr("The constraints are {constraints}.", constraints=texts)
    if not setup.start.any():
        yield tr("The start is zero.")
    elif isinstance(experiment.start, str) and experiment.start not in NAMED_STARTS:
        yield tr("The start is {start}.", start=experiment.start)
    elif setup.problem.size <= 12 or not isinstance(experiment.start, str):
        yield tr("The start is {start}.", start=point(setup.start, 9))
    else:
        yield tr("The start is drawn from seed {seed}.", seed=experiment.seed)
    if setup.is_start_from_minimum:
        yield str(START_FROM_MINIMUM)
    if setup.batches:
        size, seed = setup.batches.size, setup.seed
        yield tr("Batches of size {size} are drawn from seed {seed}.", size=size, seed=seed)
    elif any(trace.batches for trace in result.traces):
        yield tr("Batches are drawn from seed {seed}.", seed=setup.seed)
    if setup.problem.system:
        chosen = METHODS.get(experiment.exact)
        method = chosen.title if chosen else setup.problem.system.exact.method
        yield tr("Method for x*: {method}.", method=method)


def summary(result: Result, with_statistics: bool = True) -> dict[str, Any]:
    """Return the result as strict JSON values. Its statistics and causes take time to find."""
    problem = result.setup.problem
    data, fit = problem.observations, result.setup.fit if with_statistics else None
    about: dict[str, Any] = {"rows": None, "columns": problem.size, "rank": None, "condition": None}
    about |= problem.summary() | {"target": data and data.target_name, "model": data and data.model}
    about |= {"names": problem.names, "start_from_exact": result.setup.is_start_from_minimum}
    whole = {
        "problem": about,
        "exact": _exact_summary(result.setup),
        "regression": fit.as_json() if fit else None,
        "derived": {name: each._asdict() for name, each in fit.derived.items()} if fit else {},
        "runs": [_run_summary(result, entry, with_statistics) for entry in result.entries],
        "notices": [with_plain_numbers(notice) for notice in notices(result)],
    }
    return {key: _strict(value) for key, value in whole.items()}


def _exact_summary(setup: Setup) -> dict[str, Any] | None:
    if (best := setup.reference) is None:
        was_sought = setup.minima.why_none or setup.minima.is_searched
        return None if was_sought else {"x": None, "objective": None}
    exact = {"x": setup.problem.reported(best.x), "objective": best.objective, "kind": best.kind}
    if setup.fit:
        exact |= {name: at[0] for name, at in setup.fit.design.measures(best.x[None]).items()}
    if setup.feasible:
        exact["active"] = [
            {"constraint": each.constraint.text, "multiplier": each.multiplier}
            for each in setup.active
        ]
    return exact


def _run_summary(result: Result, entry: Entry, with_causes: bool) -> dict[str, Any]:
    trace = entry.trace
    assert trace.outcome
    is_counted = trace.solver.name != recorded.NAME
    run = {
        "solver": trace.solver.name,
        "label": with_plain_numbers(entry.label),
        "settings": values_of(trace.solver),
        "outcome": trace.outcome.name,
        "fate": fate(trace),
        "message": with_plain_numbers(str(trace.outcome.message)),
        "remarks": [with_plain_numbers(remark) for remark in departures.remarks_on(result, entry)],
        "steps": trace.steps,
        **{name: trace[name][-1] if is_counted else None for name in COUNTS},
        "evaluations": int(cost(trace, EVALUATIONS, trace.steps)),
        "passes": cost(trace, PASSES, trace.steps) if trace.setup.problem.rows else None,
        "observed_rate": observed_rate(trace),
        "expected_rate": expected_rate(trace),
        "x": trace.setup.problem.reported(trace.state(trace.steps).x),
        "error": None,
        **{name: trace.at(name, trace.steps) for name in trace.measures},
        "relative_error": relative_error(trace),
    }
    if found := closest(trace):
        run |= {"relative_truth_error": found.last_share, "closest_step": found.step}
        run |= {"closest_truth_error": found.error, "closest_relative_truth_error": found.share}
    if entry.run.origin:
        run |= departures.as_json(result.agreements.get(entry.index))
    return run | {"causes": verdict_on(trace).causes} if with_causes else run


def _strict(value: Any) -> Any:
    match value:
        case Order():
            return value.name.lower()
        case dict():
            return {key: _strict(item) for key, item in value.items()}
        case np.ndarray() | np.generic():
            return _strict(value.tolist())
        case list() | tuple():
            return [_strict(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value
