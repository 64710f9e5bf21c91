"""This module wraps any smooth problem with a penalty and a feasible set."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import tex
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.references.minima import Minima
from descent_lab.core.problems.composite.terms import Terms, terms_of
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Evaluation, Problem
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from

if TYPE_CHECKING:
    from descent_lab.core.problems.design import LinearFit

_FEW_UNKNOWNS = 150
_STARTS_TRIED = 100
_STILL_SEPARABLE = tr_lazy(
    "The classes are separable, and within the constraints f falls until rounding hides its "
    "slope, so no minimum can be found. Ridge gives it one."
)
_UNBOUNDED = tr_lazy("f falls without end within the constraints, so it has no minimum.")
_NOT_FOUND = tr_lazy(
    "No minimum was found. f may fall without end, or be least where it has no derivatives."
)
NOT_DIRECT = tr_lazy(
    "The direct methods solve plain least squares, so x* comes from the automatic one here."
)


def composed(problem: Problem, **terms: Any) -> Problem:
    """Return the problem with these fields of `Terms` set, beside any that it has already.

    Nothing is solved until the reference is asked for, so a modifier's `apply` can be

        return composed(problem, lasso=self.lasso)
    """
    whole = terms_of(problem)._replace(**terms)
    return Composite(whole) if whole.ridge or whole.lasso or whole.feasible else problem


class Composite(Problem):
    """A composite problem offers just those parts of the smooth one that still hold."""

    terms: Terms

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._smooth = smooth = terms.smooth
        super().__init__(smooth.names, terms.objective(), _objective_text(terms))
        self.gradient_text = smooth.gradient_text + (" + λx^{(k)}" if terms.ridge else "")
        self.source, self.workspace = smooth.source, smooth.workspace
        self.observations, self.classifier = smooth.observations, smooth.classifier
        self.notices = smooth.notices + terms.notices
        self.facts = smooth.facts if smooth.observations else ()
        self.box, self.stiffest_direction = smooth.box, smooth.stiffest_direction
        if not self.objective.proximal:  # with one, theory's rates and bounds no longer hold
            self.curvatures = _curvatures(terms, self.objective)
        self.curve_fit = smooth.curve_fit and smooth.curve_fit.under(terms)
        self._minima = smooth.minima_under(terms) or Minima(terms, self.objective)
        if not self._minima.is_convex:
            self.reference_below = self._minima.below
        self.is_separable = smooth.is_separable and not (terms.ridge or terms.lasso)
        if self.is_separable:
            self.why_no_minimum = _STILL_SEPARABLE
        else:
            self.why_no_minimum = _UNBOUNDED if self._minima.is_exhaustive else _NOT_FOUND

    @cached_property
    def fit(self) -> "LinearFit | None":  # type: ignore[override]
        """Return the smooth problem's fit, moved to this problem's x*."""
        fit = self._smooth.fit
        reference = fit and self.reference(self.default_start(0), "auto", quietly)
        return fit and fit.moved_to(reference.x if reference else np.full(self.size, np.nan))

    @property
    @override
    def is_convex(self) -> bool:
        return self._minima.is_convex

    @override
    def default_start(self, seed: int) -> Array:
        own = self._smooth.default_start(seed)
        if not self.terms.feasible:
            return own
        # The nearest feasible point may lie outside f's domain, as on a simplex under a logarithm.
        generator = np.random.default_rng(seed)
        drawn = (self.random_start(generator) for _ in range(_STARTS_TRIED))
        return next(filter(self._projects_into_domain, chain([own], drawn)), own)

    @override
    def typed_start(self, values: Sequence[float]) -> Sequence[float]:
        return self._smooth.typed_start(values)

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        return self._smooth.random_start(generator)

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        own = self._smooth.scale(start, batch_size)
        # A quadratic's distance follows its gradient, and any other's follows its region.
        distance = None if self.objective.is_quadratic else own.distance
        gradient = self.objective.gradient(start)
        return scale_from(gradient, own.curvature + self.terms.ridge, distance)

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        found = self._minima.reference(start, progress)
        return found.with_remark(NOT_DIRECT) if found and method != "auto" else found

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        gradients, measures = self._smooth.evaluate(xs)
        measures["objective"] = measures["objective"] + self.terms.penalty(xs)
        return Evaluation(gradients + self.terms.ridge * self.terms.penalised * xs, measures)

    @override
    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        own = self._smooth.heights_over(plane)
        return lambda places: own(places) + self.terms.penalty(plane.lift(places))

    @override
    def reported(self, x: Array) -> Array:
        reported, feasible = self._smooth.reported(x), self.terms.feasible
        return feasible.snapped(x, reported) if feasible else reported

    @override
    def summary(self) -> dict[str, Any]:
        return self._smooth.summary() | {"ridge": self.terms.ridge, "lasso": self.terms.lasso}

    @np.errstate(all="ignore")
    def _projects_into_domain(self, start: Array) -> bool:
        x = self.objective.proximal_step(start, 0.0)
        return bool(np.isfinite([self.objective.value(x), *self.objective.gradient(x)]).all())


def _objective_text(terms: Terms) -> str:
    text = str(terms.smooth.objective_text)
    if terms.ridge:
        text += rf" + \frac{{{tex(terms.ridge, 4)}}}{{2}}\|x\|^2"
    if terms.lasso:
        text += rf" + {tex(terms.lasso, 4)}\,\|x\|_1"
    return text


def _curvatures(terms: Terms, objective: Objective) -> tuple[float, float] | None:
    """Return the least and greatest curvature under ridge, where they are cheap to know."""
    smooth, ridge = terms.smooth, terms.ridge
    if smooth.curvatures is None:
        return None
    least, greatest = smooth.curvatures
    if smooth.system and smooth.system.exact.rank != smooth.size:
        least = 0.0  # ridge curves the null space, so it now counts
    if terms.penalised.all():
        return least + ridge, greatest + ridge
    if smooth.size > _FEW_UNKNOWNS or objective.hessian is None:
        return None
    found = np.linalg.eigvalsh(objective.hessian(np.zeros(smooth.size)))
    return float(max(least, found[0] - smooth.size * EPSILON * found[-1])), float(found[-1])
