"""Proposes the solvers that suit a problem, and the changes that it plainly calls for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from descent_lab.core.analysis.notices import has_missed, is_long_search
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.rules import Rules
from descent_lab.core.files.choice import Choice
from descent_lab.core.problems.objective import Part
from descent_lab.core.running.noise import Noise
from descent_lab.core.running.setup import Setup
from descent_lab.core.sources.catalogue import MODIFIERS
from descent_lab.core.sources.known_truth import KnownTruth
from descent_lab.core.sources.modifier import Suggestion, find
from descent_lab.core.sources.penalty import Penalty

Remedy = Callable[[Experiment], Experiment]
_FEW = 4


class Advice(NamedTuple):
    reason: str
    remedies: Mapping[str, Remedy]


def advice(setup: Setup, experiment: Experiment) -> Iterator[Advice]:
    """Yield what the user may want to change, the most pressing first."""
    if setup.noise:
        yield _on_noise(setup.noise, experiment)
    if has_missed(setup) and not is_long_search(setup):
        longer = partial(Experiment.with_modifier_settings, given={"long_search": True})
        reason = tr("A longer search, or a start near the answer, may find a better fit.")
        yield Advice(reason, {tr("Search longer"): longer})
    if setup.minima.is_separable:
        ridge = partial(Experiment.with_modifier, modifier=Penalty.suited_to(setup.problem))
        yield Advice(str(setup.minima.why_none), {tr("Add ridge"): ridge})
    # No other way to pose the problem would make x* worth having.
    for kind in [KnownTruth] if setup.noise else MODIFIERS.values():
        if offer := kind.suggestion(setup.problem):
            yield Advice(offer.reason, {offer.action: partial(_accepting, offer)})


def _accepting(offer: Suggestion, experiment: Experiment) -> Experiment:
    if offer.target and (data := experiment.data):
        chosen = data.choosing(Choice(target=offer.target))
        experiment = replace(experiment.with_data(chosen), start="default")
    return experiment.with_modifier(offer.modifier)


def _on_noise(noise: Noise, experiment: Experiment) -> Advice:
    def add_ridge(now: Experiment) -> Experiment:
        penalty = find(Penalty, now.modifiers) or Penalty()
        return now.with_modifier(replace(penalty, ridge=noise.ridge))

    def with_discrepancy(rules: Rules) -> Rules:
        return {**rules, "discrepancy": noise.level}

    def stop_early(now: Experiment) -> Experiment:
        runs = (replace(run, rules=run.rules and with_discrepancy(run.rules)) for run in now.runs)
        return replace(now, rules=with_discrepancy(now.rules), runs=tuple(runs))

    remedies: dict[str, Remedy] = {tr("Add ridge"): add_ridge}
    if "discrepancy" not in experiment.rules:
        remedies[tr("Stop early")] = stop_early
    return Advice(noise.warning, remedies)


def first_run(setup: Setup, solver: str) -> Run:
    """Return a solver's default run, with a Wolfe search where there can be no exact one."""
    run = Run(solver)
    if solver == "nelder-mead" and setup.problem.size == 2:  # the usual simplex is too small to see
        size = max(setup.scale.distance, setup.scale.stride) / 2
        return Run(solver, {"size": float(f"{size:.1g}")})
    is_exact = Part.LINE_CURVATURE in setup.solver_for(run).needs
    if is_exact and setup.problem.objective.why_missing(Part.LINE_CURVATURE):
        return Run(solver, {"line_search": "wolfe"})
    return run


def suited_solvers(setup: Setup) -> list[str]:
    problem = setup.problem
    if problem.objective.proximal:
        names = ["gradient-descent", "fista", "coordinate-descent"]
    elif setup.batches or problem.training:
        names = ["gradient-descent", "momentum", "adam", "adamw"]
    elif problem.objective.is_quadratic:
        names = ["steepest-descent", "gradient-descent", "conjugate-gradient", "momentum"]
    else:
        names = ["levenberg-marquardt", "newton", "bfgs", "l-bfgs", "gradient-descent"]
    return [name for name in names if not setup.obstacle(first_run(setup, name))][:_FEW]
