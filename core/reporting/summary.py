"""Sums up a result: its conditions in words, and its numbers as JSON."""

import math
from typing import Any

import numpy as np

from descent_lab.core.analysis.closest import closest_as_json
from descent_lab.core.analysis.costs import EVALUATIONS, PASSES, cost
from descent_lab.core.analysis.diagnostics import fate, relative_error
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.theory import expected_rate, observed_rate
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import point, with_plain_numbers
from descent_lab.core.basics.settings import values_of
from descent_lab.core.exact.comparison import TITLES
from descent_lab.core.experiment.description import NAMED_STARTS
from descent_lab.core.problems.feasible import listed
from descent_lab.core.reporting import departures
from descent_lab.core.running.evaluations import COUNTS
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.starts import START_FROM_MINIMUM
from descent_lab.core.solvers.base import Order
from descent_lab.core.user_solvers import recorded


def conditions(result: Result) -> str:
    """Say what a reader needs, besides the solvers, to repeat the runs."""
    experiment, setup, said = result.experiment, result.setup, []
    if (data := experiment.data) and (fitted := setup.problem.observations):
        origin = " + ".join(file.path.name for file in data.files) or tr("a pasted table")
        said.append(tr("The data is {model}, from {origin}.", model=fitted.model, origin=origin))
    if setup.feasible:
        texts = listed([constraint.text for constraint in setup.feasible.constraints])
        said.append(tr("The constraints are {constraints}.", constraints=texts))
    if not setup.start.any():
        said.append(tr("The start is zero."))
    elif isinstance(experiment.start, str) and experiment.start not in NAMED_STARTS:
        said.append(tr("The start is {start}.", start=experiment.start))
    elif setup.problem.size <= 12 or not isinstance(experiment.start, str):
        said.append(tr("The start is {start}.", start=point(setup.start, 9)))
    else:
        said.append(tr("The start is drawn from seed {seed}.", seed=experiment.seed))
    if setup.is_start_from_minimum:
        said.append(str(START_FROM_MINIMUM))
    if batches := setup.batches:
        said.append(
            tr(
                "Batches of size {size} are drawn from seed {seed}.",
                size=batches.size,
                seed=batches.seed,
            )
        )
    elif any(entry.trace.batches for entry in result.entries):
        said.append(tr("Batches are drawn from seed {seed}.", seed=experiment.seed))
    if setup.problem.system:
        said.append(tr("Method for x*: {method}.", method=TITLES[experiment.exact]))
    return " ".join(said)


def summary(result: Result, with_statistics: bool = True) -> dict[str, Any]:
    """Return the result as strict JSON values. Its statistics and causes take time to find."""
    problem, reference = result.setup.problem, result.setup.reference
    shape = {"rows": None, "columns": problem.size, "rank": None, "condition": None}
    was_sought = result.setup.minima.why_none or result.setup.minima.is_searched
    exact: dict[str, Any] | None = None if was_sought else {"x": None, "objective": None}
    if reference:
        exact = {
            "x": problem.reported(reference.x),
            "objective": reference.objective,
            "kind": reference.kind,
        }
        if fit := result.setup.fit:
            exact |= {name: at[0] for name, at in fit.design.measures(reference.x[None]).items()}
        if result.setup.feasible:
            exact["active"] = [
                {"constraint": each.constraint.text, "multiplier": each.multiplier}
                for each in result.setup.active
            ]
    fitted: dict[str, str | None] = {"target": None, "model": None}
    if data := problem.observations:
        fitted = {"target": data.target_name, "model": data.model}
    fit = result.setup.fit if with_statistics else None
    runs = [_run_summary(result, entry) for entry in result.entries]
    whole = {
        "problem": shape
        | problem.summary()
        | fitted
        | {"names": problem.names, "start_from_exact": result.setup.is_start_from_minimum},
        "exact": exact,
        "regression": fit.as_json() if fit else None,
        "derived": {name: each._asdict() for name, each in fit.derived.items()} if fit else {},
        "runs": runs,
        "notices": [with_plain_numbers(notice) for notice in notices(result)],
    }
    if with_statistics:
        for run, entry in zip(runs, result.entries, strict=True):
            run["causes"] = verdict_on(entry.trace).causes
    return {key: _strict(value) for key, value in whole.items()}


def _run_summary(result: Result, entry: Entry) -> dict[str, Any]:
    trace = entry.trace
    assert trace.outcome
    return {
        "solver": trace.solver.name,
        "label": with_plain_numbers(entry.label),
        "settings": values_of(trace.solver),
        "outcome": trace.outcome.name,
        "fate": fate(trace),
        "message": with_plain_numbers(str(trace.outcome.message)),
        "remarks": [with_plain_numbers(remark) for remark in departures.remarks_on(result, entry)],
        "steps": trace.steps,
        **{
            name: None if trace.solver.name == recorded.NAME else trace[name][-1] for name in COUNTS
        },
        "evaluations": int(cost(trace, EVALUATIONS, trace.steps)),
        "passes": cost(trace, PASSES, trace.steps) if trace.setup.problem.rows else None,
        "observed_rate": observed_rate(trace),
        "expected_rate": expected_rate(trace),
        "x": trace.setup.problem.reported(trace.state(trace.steps).x),
        "error": None,
        **{name: trace.at(name, trace.steps) for name in trace.measures},
        "relative_error": relative_error(trace),
        **closest_as_json(trace),
        **(departures.as_json(result.agreements.get(entry.index)) if entry.run.origin else {}),
    }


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
