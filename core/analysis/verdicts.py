"""Diagnoses a run, and turns a remedy into a run."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from descent_lab.core.analysis.diagnostics import instability
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.basics.settings import values_of
from descent_lab.core.diagnosis.causes import BUDGET, diagnose
from descent_lab.core.diagnosis.verdict import History, Remedy, Verdict
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.running.endings import GROWN, NOT_FINITE
from descent_lab.core.running.trace import Trace

_VERDICTS = Memo[Trace, Verdict](WeakKeyDictionary())
_WORK, _LEAST_BUDGET = 2 * 10**9, 500
"""On large data the budget shrinks to so many multiplications, but to no fewer evaluations."""
_NETWORK = 1500
"""A network's budget, since there is always a little further to go."""
_DELIBERATE = ("error", "discrepancy", "cancelled", "failed")
"""After these endings, that x is short of the minimum needs no explaining."""


def verdict_on(trace: Trace, progress: Progress = quietly) -> Verdict:
    """Diagnose a run that has ended. It is slow only the first time."""
    return _VERDICTS.get(trace, lambda: _diagnosed(trace, progress))


def _diagnosed(trace: Trace, progress: Progress) -> Verdict:
    setup, solver, outcome = trace.setup, trace.solver, trace.outcome
    objective, x = setup.problem.objective, trace.state(trace.steps).x
    has_diverged = bool(outcome and outcome.name == "diverged")
    if not has_diverged and _is_excused(trace):
        return Verdict(x)
    if values_of(solver).get("differences") and trace.is_replayable:
        objective = objective._replace(is_differenced=True)
    run = History(
        setup.start,
        trace["objective"],
        trace.state(max(trace.steps - 1, 0)).x,
        has_diverged,
        has_rate=solver.base_rate is not None or not trace.is_replayable,
        has_batches=trace.batches is not None,
        is_preconditioned=solver.is_preconditioned,
        remedies=_remedies(trace),
        instability=instability(trace),
    )
    budget = min(_WORK // max(objective.work, 1), _NETWORK if setup.problem.training else BUDGET)
    budget = BUDGET if objective.is_foreign else max(budget, _LEAST_BUDGET)
    # Where a run has been flung tells nothing of why.
    at = setup.start if outcome in (GROWN, NOT_FINITE) else x
    return replace(diagnose(objective, setup.problem.names, at, progress, budget, run), x=x)


def _is_excused(trace: Trace) -> bool:
    """Say whether a run was never meant to reach the minimum.

    A solver with a penalty heads elsewhere, and with noise in x* it is better to stop short. So it
    is for a network, once it has learned.
    """
    setup, is_deliberate = trace.setup, not trace.outcome or trace.outcome.name in _DELIBERATE
    has_halved = trace.at("objective", trace.steps) < trace.at("objective", 0) / 2
    has_learned = setup.problem.training and has_halved
    return bool(is_deliberate or trace.solver.is_penalised or setup.noise or has_learned)


def _remedies(trace: Trace) -> dict[str, Remedy]:
    """Offer a run's own solver preconditioned, with another rate, or with all the rows."""
    solver, objective, found = trace.solver, trace.setup.problem.objective, {}
    if solver.can_precondition and objective.is_quadratic and not objective.proximal:
        label = tr_lazy("Race it preconditioned")
        found["scaling"] = Remedy(label, solver.name, {"precondition": True})
    if (rate := solver.base_rate) is None or not trace.is_replayable:
        return found
    scale = trace.setup.scale_for(solver.own_batch_size or 0, solver.is_preconditioned)
    usual = values_of(solver.suited_to(scale, {}))
    chosen = {key: value for key, value in values_of(solver).items() if value != usual.get(key)}
    steady = {key: value for key, value in chosen.items() if key in usual and key != "schedule"}

    def remedy(label: Words, **settings: Any) -> Remedy:
        settings = {**steady, **settings}
        if "learning_rate" in settings:
            settings["learning_rate"] = float(f"{settings['learning_rate']:.2g}")
        return Remedy(label, solver.name, settings, min(max(10 * trace.steps, 1000), 20_000))

    default = usual["learning_rate"]
    lower = default if default < rate / 1.5 else rate / 10
    higher = rate if solver.is_scheduled and rate >= default else max(default, 3 * rate)
    return found | {
        "rate-too-high": remedy(tr_lazy("Lower the rate"), learning_rate=lower),
        "rate-too-low": remedy(tr_lazy("Raise the rate"), learning_rate=higher),
        "batch-noise": remedy(tr_lazy("Use all the rows"), batch_size=0),
    }


def mended(experiment: Experiment, remedy: Remedy) -> Experiment:
    """Return the experiment with the remedy's run beside the others."""
    run = Run(remedy.solver, remedy.settings, {"steps": remedy.steps})
    if experiment.batch_size and not run.kind.takes_mini_batches:
        for index, other in enumerate(experiment.runs):  # each keeps its batches as its own
            if other.kind.takes_mini_batches and not other.origin:
                settings = {"batch_size": experiment.batch_size, **other.settings}
                experiment = experiment.with_run(index, settings=settings)
        experiment = replace(experiment, batch_size=0)
    return experiment.adding(run)
