"""Any smooth problem with a penalty and a feasible set."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm, squares
from descent_lab.core.basics.notation import tex
from descent_lab.core.problems.objective import Evaluation, MiniBatches, Objective, Profile
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.products import ridge_solver
from descent_lab.core.problems.proximal import FeasibleSet, Proximal
from descent_lab.core.problems.scale import ProblemScale, scale_from, scouted_scale

_FEW_UNKNOWNS = 150


def composed(problem: Problem, **added: Any) -> Problem:
    """Return the problem with these fields of its `Composition` set, beside any that it has."""
    whole = Composition.of(problem)._replace(**added)
    return Composite(whole) if whole.is_penalised or whole.feasible else problem


class Composite(Problem):
    """It is made of the smooth problem's parts, and claims only what still holds of them."""

    composition: Composition

    def __init__(self, whole: Composition) -> None:
        self.composition, smooth, counted = whole, whole.smooth, whole.penalised
        ridge, lasso = whole.ridge * counted, whole.lasso * counted
        objective = with_terms(smooth.objective, ridge, lasso, whole.feasible)
        super().__init__(smooth.names, objective, _objective_text(whole))
        self.gradient_text = smooth.gradient_text + (" + λx^{(k)}" if whole.ridge else "")
        self.origin, self.observations = smooth.origin, smooth.observations
        self.linear, self.design, self.surface = smooth.linear, smooth.design, smooth.surface
        self.classifier = smooth.classifier
        self.notices = smooth.notices + whole.notices
        self.facts = smooth.facts if smooth.observations else ()
        if not objective.proximal:  # with one, theory's rates and bounds no longer hold
            self.curvatures = _curvatures(whole, objective)

    @override
    def default_start(self, seed: int) -> Array:
        return self.smooth.default_start(seed)

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        return self.smooth.random_start(generator)

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        if self.objective.is_foreign:
            return scouted_scale(self.objective, start)
        own = self.smooth.scale(start, batch_size)
        # A quadratic's distance follows its gradient, and any other's follows its region.
        distance = None if self.objective.is_quadratic else own.distance
        gradient, curvature = self.objective.gradient(start), own.curvature + self.composition.ridge
        return scale_from(gradient, curvature, distance)._replace(stride=own.stride)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        whole = self.composition
        gradients, measures = self.smooth.evaluate(xs)
        measures["objective"] = measures["objective"] + whole.penalty(xs)
        return Evaluation(gradients + whole.ridge * whole.penalised * xs, measures)

    @override
    def reported(self, x: Array) -> Array:
        reported, feasible = self.smooth.reported(x), self.composition.feasible
        return feasible.snapped(x, reported) if feasible else reported

    @override
    def summary(self) -> dict[str, Any]:
        whole = self.composition
        return self.smooth.summary() | {"ridge": whole.ridge, "lasso": whole.lasso}


def with_terms(
    smooth: Objective, ridge: Array, lasso: Array, feasible: FeasibleSet | None
) -> Objective:
    """Return f + ½Σridgeⱼxⱼ² + Σlassoⱼ|xⱼ|, on a feasible set."""
    objective = _with_ridge(smooth, ridge) if ridge.any() else smooth
    if not lasso.any() and not feasible:
        return objective
    proximal, value = Proximal(lasso, feasible), objective.value
    return objective._replace(value=lambda x: value(x) + proximal.value(x), proximal=proximal)


def _with_ridge(smooth: Objective, weights: Array) -> Objective:
    """Add ½Σwⱼxⱼ². It is built afresh, so that a part that is not named here is missing."""
    roots = np.sqrt(weights)
    along, line, second = smooth.curvature_along, smooth.profile, smooth.hessian
    batches, linear, above = smooth.mini_batches, smooth.residual, smooth.excess

    def curvature_along(direction: Array) -> float:
        assert along
        own, added = along(direction), float(squares(roots * direction))
        # An infinite curvature marks a direction in which f alone is flat.
        return added if added and own == np.inf else added + own

    def profile(x: Array, direction: Array) -> Profile:
        assert line
        own, unit = line(x, direction), roots * direction / norm(direction)

        def at(alpha: float) -> tuple[float, float, float]:
            (value, slope, curvature), point = own(alpha), roots * (x - alpha * direction)
            return value + squares(point) / 2, slope - point.dot(unit), curvature + squares(unit)

        return at

    def linearised(x: Array) -> tuple[Array, Array]:
        assert smooth.linearised
        residuals, jacobian = smooth.linearised(x)
        return np.concatenate([residuals, roots * x]), np.vstack([jacobian, np.diag(roots)])

    @cache
    def solver() -> Callable[[Array], Array]:
        assert linear
        return ridge_solver(linear.matrix, weights)

    return Objective(
        value=lambda x: smooth.value(x) + 0.5 * squares(roots * x),
        gradient=lambda x: smooth.gradient(x) + weights * x,
        work=smooth.work + len(weights),
        curvature_along=curvature_along if along else None,
        profile=profile if line else None,
        excess=(lambda x, d: above(x, d) + squares(roots * d) / 2) if above else None,
        hessian=(lambda x: second(x) + np.diag(weights)) if second else None,
        hessian_solve=(lambda x, g: solver()(g)) if linear and smooth.hessian_solve else None,
        residual=linear and linear.with_diagonal(roots),
        linearised=linearised if smooth.linearised else None,
        mini_batches=batches
        and MiniBatches(batches.rows, lambda rows, x: batches.gradient(rows, x) + weights * x),
        penalised=smooth.penalised,
        reasons=smooth.reasons,
        is_foreign=smooth.is_foreign,
    )


def _objective_text(whole: Composition) -> str:
    held = surface.function.held_markup if (surface := whole.smooth.surface) else ""
    text = str(whole.smooth.objective_text).removesuffix(held)
    if whole.ridge:
        text += rf" + \frac{{{tex(whole.ridge, 4)}}}{{2}}\|x\|^2"
    if whole.lasso:
        text += rf" + {tex(whole.lasso, 4)}\,\|x\|_1"
    return text + held


def _curvatures(whole: Composition, objective: Objective) -> tuple[float, float] | None:
    """Return the least and greatest curvature under ridge, where they are cheap to know."""
    smooth, ridge = whole.smooth, whole.ridge
    if smooth.curvatures is None:
        return None
    least, greatest = smooth.curvatures
    if smooth.system and smooth.system.exact.rank != smooth.size:
        least = 0.0  # ridge curves the null space, so it now counts
    if whole.penalised.all():
        return least + ridge, greatest + ridge
    if smooth.size > _FEW_UNKNOWNS or objective.hessian is None:
        return None
    found = np.linalg.eigvalsh(objective.hessian(np.zeros(smooth.size)))
    return float(max(least, found[0] - smooth.size * EPSILON * found[-1])), float(found[-1])
