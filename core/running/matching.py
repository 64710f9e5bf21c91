"""Finding which built-in method the user's run is, when it is not the one that it races.

The first steps give a method's rate and momentum, and the whole run must then bear them out.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import settings_of, values_of
from descent_lab.core.experiment.description import Run
from descent_lab.core.running.departure import (
    Agreement,
    Beginning,
    Cause,
    Departure,
    Reading,
    compare,
    readings,
)
from descent_lab.core.running.labels import key_text
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers import SOLVERS

_VARIANTS: dict[str, list[dict[str, Any]]] = {
    "momentum": [{"momentum": mu, "nesterov": True} for mu in (0.9, 0.5, 0.8, 0.95, 0.99)],
    "adamw": [{"weight_decay": 0.0}],
    "newton": [{"line_search": "none"}, {"line_search": "armijo"}],
    "gauss-newton": [{"line_search": "none"}],
    "bfgs": [{"line_search": "exact"}, {"line_search": "armijo"}],
}
"""What textbooks often have in place of a solver's defaults."""
_C1S, _SHRINKS = (1e-4, 1e-3, 0.01, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5), (0.5, 0.8, 0.9, 0.7, 0.6, 0.1)
_MAX_SECANTS, _FAR = 12, 0.3
_FACTORING, _MAX_FACTORED = ("newton", "gauss-newton", "levenberg-marquardt"), 500
"""Past so many unknowns, trying these unasked would hold up every edit."""


def agreement_of(
    own: Recording, built_in: Trace, label: str, others: Sequence[Run], progress: Progress
) -> Agreement:
    """Compare with a built-in run and, if they part, look among `others` and then all methods."""
    ways = readings(own)
    for reading in ways:
        agreement = compare(reading, built_in.stepper, label, progress)
        if agreement.steps >= 0:
            break
    departure = agreement.departure
    if departure is None or departure.cause in (Cause.LATE, Cause.EARLY):
        return agreement

    def first_match(*ways: Reading) -> tuple[Run, Agreement] | None:
        matches = chain.from_iterable(_matches(reading, others, progress) for reading in ways)
        return next((match for match in matches if match[1].steps >= departure.step), None)

    with np.errstate(all="ignore"):
        match, second = first_match(*ways), ways[0]._replace(beginning=Beginning.PLACEHOLDER)
        if match or not _begins_anew(second, departure):
            return agreement._replace(match=match)
        later = compare(second, built_in.stepper, label, progress)
        if not later.departure and later.steps > 2:
            return later
        if (match := first_match(second)) and not departure.own.any():
            agreement = agreement._replace(departure=departure._replace(cause=Cause.LATE))
    return agreement._replace(match=match)


def _begins_anew(second: Reading, departure: Departure) -> bool:
    """Say whether a run first stands still or jumps, as to a start of its own, and then moves."""
    if departure.step != 1 or departure.cause or second.steps < 2:
        return False
    is_far = norm(departure.own - departure.built_in) > _FAR * norm(departure.built_in)
    return is_far and norm(second.x(1) - second.x(0)) > 1e-6 * norm(departure.own)


def _matches(
    reading: Reading, others: Sequence[Run], progress: Progress
) -> Iterator[tuple[Run, Agreement]]:
    setup = reading.own.setup
    for run in chain(others, _candidates(reading, progress)):
        if not setup.obstacle(run):
            solver = setup.solver_for(run)
            settings = [key_text(solver, key) for key in values_of(solver) if key in run.settings]
            if solver.base_rate and "learning_rate" not in run.settings:
                settings.insert(0, key_text(solver, "learning_rate"))
            label = str(solver.title)
            if run.solver == "adamw" and run.settings.get("weight_decay") == 0:
                settings.remove(key_text(solver, "weight_decay"))
                label, settings = tr("Adam"), [*settings, tr("ε as in PyTorch")]
            if settings:
                label = tr("{solver} ({settings})", solver=label, settings=tr(", ").join(settings))
            agreement = compare(reading, setup.stepper(solver), label, progress)
            # Any one step downhill is that of some rate, and any two, often, of some momentum.
            fewest = 1 + len(run.settings.keys() & {"learning_rate", "momentum"})
            if not agreement.departure and agreement.steps + reading.unrecorded >= fewest:
                yield run, agreement


def _candidates(reading: Reading, progress: Progress) -> Iterator[Run]:
    """Yield each method with the settings that would take the run's first steps, plainest first."""
    for name in SOLVERS:
        if name in _FACTORING and reading.own.setup.problem.size > _MAX_FACTORED:
            continue
        for run in (Run(name, settings) for settings in [{}, *_VARIANTS.get(name, [])]):
            progress(tr("Comparing the runs"), None)
            if reading.own.setup.obstacle(run):
                continue
            if "learning_rate" not in settings_of(run.kind):
                yield run
                continue
            for rated in _fitted(reading, run, "learning_rate", 1):
                yield rated
                if name == "momentum" and not run.settings:
                    yield from _fitted(reading, rated, "momentum", 2)
            if not run.settings:
                yield run
        if name == "gradient-descent":
            yield from _backtracking(reading)


def _backtracking(reading: Reading) -> Iterator[Run]:
    """Yield the usual Armijo searches that could have found the first step's length."""
    start = reading.x(0)
    length = norm(reading.x(1) - start)
    alpha = np.divide(length, norm(reading.own.stepper.objective.gradient(start)))
    for shrink, c1 in product(_SHRINKS, _C1S):
        nearest = shrink ** np.round(np.log(alpha) / math.log(shrink))
        if abs(nearest / alpha - 1) * length <= 1e-9 * length + 2 * reading.error(1):
            yield Run("steepest-descent", {"line_search": "armijo", "c1": c1, "shrink": shrink})


def _fitted(reading: Reading, run: Run, key: str, step: int) -> Iterator[Run]:
    """Yield the run with the setting that best reaches x at `step`: rounded, then as found."""
    setup, spec = reading.own.setup, settings_of(run.kind)[key]

    def having(value: float) -> Run:
        return replace(run, settings={**run.settings, key: value})

    def miss(value: float) -> Array:
        stepper = setup.stepper(setup.solver_for(having(value)))
        *_, state = stepper.states_from(reading.x(0), step)
        return np.asarray(state.x - reading.x(step))

    if reading.steps <= step:
        return
    # The secant method. But for a lasso or constraints, x is linear in the setting.
    value = float(values_of(setup.solver_for(run))[key])
    other, missed, missed_before = value / 2, miss(value), miss(value / 2)
    error = reading.error(step) + reading.error(step - 1)
    for _ in range(_MAX_SECANTS):
        slope = (missed - missed_before) / (value - other)
        steepness = np.float64(norm(slope))
        change, doubt = missed @ (slope / steepness) / steepness, error / steepness
        value, other = float(value - change), value
        if not 0 < value < getattr(spec, "high", math.inf):
            return
        missed, missed_before = miss(value), missed
        if abs(change) <= doubt or norm(missed) <= error / 30:
            break
    if norm(missed) <= 1e-6 * norm(reading.x(step) - reading.x(step - 1)) + 10 * error:
        roundings = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        shortest = next((each for each in roundings if abs(each - value) <= doubt), value)
        yield from map(having, dict.fromkeys([shortest, value]))
