"""Fitting NIST's nonlinear curves.

Run as a script, it prints the correct digits of each set beside SciPy's.
"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.optimize
from harness import Row, race

sys.path.append(str(Path(__file__).parents[1]))

from fixtures.nist_curves import SETS, columns_of, digits

from descent_lab.core.basics.errors import quietly
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.observations import Observations
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.search import minimum_below, search
from descent_lab.core.references.finding import find

STARTS = ("start1", "start2")


def curve_of(name):
    columns = columns_of(name)
    model = Model(SETS[name]["formula"], columns)
    inputs = np.column_stack([columns[each] for each in model.columns])
    return Curve(inputs=inputs, b=columns["y"], model=model)


def by_curve_fit(curve, start):
    """Return what SciPy's `curve_fit` gives by default, or NaN where it raises an error."""

    def values(inputs, *x):
        return curve.model.values(np.array(x), inputs)

    try:
        return scipy.optimize.curve_fit(values, curve.inputs, curve.b, start)[0]
    except RuntimeError:
        return np.full(len(start), np.nan)


def by_least_squares(curve, start):
    """Return the same for its trust region, with the exact Jacobian and the least tolerances."""
    tolerances = dict.fromkeys(("xtol", "ftol", "gtol"), np.finfo(float).eps)
    return scipy.optimize.least_squares(
        curve.at, start, lambda x: curve.linearised(x)[1], max_nfev=10_000, **tolerances
    ).x


def is_certified(name, curve, x):
    """Say whether x has the certified sum of squares. Lanczos1's is only good to three digits."""
    needed = 2 if name == "Lanczos1" else 4
    return digits(2 * curve.value(x), SETS[name]["certified_rss"]) >= needed


def rows():
    t = np.linspace(0, 20, 200_000)
    y = 5 * np.exp(-0.3 * t) + 1 + np.random.default_rng(0).normal(0, 0.1, len(t))
    curve = Curve(inputs=t[:, None], b=y, model=Model("a*exp(-k*t) + c", ["t"]))
    started, unstarted, theirs = race(
        partial(minimum_below, curve, np.ones(3), quietly),
        partial(search, curve, quietly),
        lambda: scipy.optimize.curve_fit(lambda t, a, c, k: a * np.exp(-k * t) + c, t, y),
        repeats=3,
    )
    peer = "`curve_fit` from ones"
    yield Row("A decay of 200,000 rows, from ones", started, peer, theirs, target=1)
    yield Row("A decay of 200,000 rows, with no start", unstarted, peer, theirs)


def print_digits():
    print(
        "| Set | Descent Lab | Its standard errors (limit) | `curve_fit` | `least_squares`, tuned "
        "| No start | `curve_fit`, no start |\n" + "| --- " * 7 + "|"
    )
    tens, found = np.zeros(3, int), np.zeros(2, int)
    for name, known in SETS.items():
        curve, began = curve_of(name), time.process_time()
        data = Observations(curve.inputs, curve.b, curve.model.columns, typed_model=curve.model)
        best = find(Fitting(Design.of(data)))
        unstarted, seconds = best.reference().x, time.process_time() - began
        starts = [np.array(known[start], float) for start in STARTS]
        ours = [best.reference([start]).x for start in starts]
        theirs = (
            [fit(curve, start) for start in starts] for fit in (by_curve_fit, by_least_squares)
        )
        scores = np.array([[digits(x, known["certified"]) for x in xs] for xs in (ours, *theirs)])
        errors = min(
            digits(best.fit_at(x).statistics.standard_errors, known["certified_sd"]) for x in ours
        )
        guessed = unstarted, by_curve_fit(curve, np.ones(len(unstarted)))
        hits = [is_certified(name, curve, x) for x in guessed]
        tens, found = tens + (scores >= 10).sum(axis=1), found + hits
        pairs = [", ".join(f"{np.floor(10 * score) / 10:.1f}" for score in row) for row in scores]
        words = ["found" if hit else "missed" for hit in hits]
        cells = (name, pairs[0], f"{errors:.1f} ({known['limit_digits_sd']:.1f})", *pairs[1:])
        print(f"| {' | '.join(cells)} | {words[0]}, {seconds:.2f} s | {words[1]} |")
    print(f"\nRuns with ten digits: {tens}. Sets found with no start: {found}.")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        print_digits()
