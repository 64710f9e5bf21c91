"""The choice of how a problem's x* is found."""

from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references import losses
from descent_lab.core.references.convex import ConvexMinima, is_solvable
from descent_lab.core.references.minima import Minima


def find(problem: Problem, earlier: Minima | None = None) -> Minima:
    """Return a problem's minima, which are sought when they are first asked for.

    What `earlier` has found of the same smooth problem is kept, so that a new λ costs little.

        find(problem).reference([start]).x
    """
    whole, smooth = problem.composition, earlier and earlier.smooth
    if smooth and smooth.problem.objective is not problem.smooth.objective:
        smooth = None
    if whole is None and smooth:
        return smooth
    if whole and smooth is None:
        smooth = find(whole.smooth)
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
    loss = design.data.loss
    if loss.threshold:  # it is given, or infinite
        return design
    if design.system:
        return design.with_loss(loss.tuned(losses.residuals_under(design, progress)))
    from descent_lab.core.references.curves.best_minimum import residuals_under

    return design.with_loss(loss.tuned(residuals_under(design.residuals, progress)))
