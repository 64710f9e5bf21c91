"""The choice of how a problem's x* is found."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.loss import SQUARED, Huber, Loss
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references import losses
from descent_lab.core.references.convex import ConvexMinima, is_solvable
from descent_lab.core.references.reference import Minima

_EFFICIENT = 1.345
"""At this many standard deviations, Huber's loss keeps 95 % efficiency on normal noise."""
_NORMAL_MEDIAN = 0.6744897501960817
"""The median size of a standard normal variable."""
_TUNING_ROUNDS = 30


def find(problem: Problem, earlier: Minima | None = None) -> Minima:
    """Return a problem's minima, which are sought when they are first asked for.

    What `earlier` has found of the same smooth problem is kept, so that a new λ costs little.

        find(problem).reference([start]).x
    """
    whole = problem.composition
    if whole is None and earlier and earlier.smooth.problem.objective is problem.objective:
        return earlier.smooth
    smooth = find(whole.smooth, earlier) if whole else None
    if is_solvable(problem):
        return ConvexMinima(problem, smooth)
    is_boxed = whole and whole.feasible and whole.feasible.box and not whole.is_penalised
    if problem.curve and (whole is None or is_boxed):
        from descent_lab.core.references.curves.best_minimum import CurveMinima

        return CurveMinima(problem, smooth)
    if problem.surface or (whole and problem.objective.has_second_derivatives):
        from descent_lab.core.references.local import LocalMinima

        return LocalMinima(problem, smooth)
    return Minima(problem)


def tuned(design: Design, progress: Progress) -> Design:
    """Return the design with the threshold that its robust loss leaves to the best fit."""
    if design.data.loss.threshold:  # it is given, or infinite
        return design
    if design.system:
        loss = Huber(_threshold(losses.residuals_under(design, progress)))
    else:
        from descent_lab.core.references.curves.best_minimum import residuals_under

        loss = Huber(_threshold(residuals_under(design.residuals, progress)))
    return replace(design, data=replace(design.data, loss=loss))


def _threshold(residuals_under: Callable[[Loss], Array]) -> float:
    # Outliers inflate the spread about a least-squares fit, so it is taken about Huber's own.
    sizes = np.abs(residuals_under(SQUARED))
    # Where most points fit exactly, the spread would shrink for ever.
    least, threshold = 1e-6 * float(sizes.max()) or 1.0, 0.0
    for _ in range(_TUNING_ROUNDS):
        last = threshold
        threshold = max(_EFFICIENT * float(np.median(sizes)) / _NORMAL_MEDIAN, least)
        if abs(threshold - last) <= 1e-4 * threshold:
            break
        sizes = np.abs(residuals_under(Huber(threshold)))
    return float(f"{threshold:.3g}")
