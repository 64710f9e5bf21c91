"""This module finds the reference of a problem with a penalty or constraints."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.references.convex import (
    as_programme,
    programme_reference,
    with_other_minima,
)
from descent_lab.core.problems.composite.convex import (
    convex_reference,
    least_squares_reference,
    penalised_least_squares,
)
from descent_lab.core.references.newton import newton_minimum
from descent_lab.core.problems.composite.terms import Terms
from descent_lab.core.problems.objective import Objective
from descent_lab.core.references.reference import Kind, Reference

_SAME_POINT = 1e-7
_MAX_SEEDS = 12
_SAMPLES = 100


class Minima:
    """Minima are found by the best route that the problem offers, and each only once."""

    def __init__(self, terms: Terms, objective: Objective) -> None:
        self._terms, self._objective = terms, objective
        self._found: list[Reference | None] = []
        self._below: dict[bytes, list[Array]] = {}
        self._programme = as_programme(terms, objective)
        self.is_exhaustive = self._programme is not None
        """Whether to find no minimum proves that there is none."""
        self.is_convex = bool(
            self._programme or terms.smooth.is_convex or _curves_up(objective, terms.smooth.size)
        )

    def reference(self, start: Array, progress: Progress) -> Reference | None:
        """Return the one minimum of a convex problem, or else those that a search finds."""
        if not self.is_convex:
            return self.below([start], progress)
        if not self._found:
            self._found.append(self._of_convex(progress))
        return self._found[0]

    def below(self, points: Sequence[Array], progress: Progress = quietly) -> Reference | None:
        """Return the minima below these points, the origin and the smooth problem's minima."""
        smooth, minima = self._terms.smooth, list[Array]()
        start = smooth.default_start(0)
        own = smooth.reference(start, "auto", progress)
        seeds = (np.zeros_like(start), start, *(own.points[:_MAX_SEEDS] if own else ()), *points)
        for seed in (*seeds, *self._feasible_seeds):
            if (key := seed.tobytes()) not in self._below:
                self._below[key] = self._search_from(seed, progress)
            for x in self._below[key]:
                if all(norm(x - y) > _SAME_POINT * norm(y) for y in minima):
                    minima.append(x)
        if not minima:
            return None
        values = self._objective.value(np.array(minima))
        order = np.argsort(values, kind="stable")
        kind: Kind = "best-found" if own and own.kind == "best-found" else "local"
        return Reference(np.array(minima)[order], float(values.min()), kind)

    @np.errstate(all="ignore")
    def _search_from(self, seed: Array, progress: Progress) -> list[Array]:
        terms = self._terms
        if (x := newton_minimum(self._objective, seed, progress)) is not None:
            return [x]
        return [] if terms.feasible else terms.smooth.kinked_minima(terms.ridge, terms.lasso, seed)

    @cached_property
    @np.errstate(all="ignore")
    def _feasible_seeds(self) -> list[Array]:
        """Return low points of the feasible set, whose edges may hold minima of their own."""
        smooth, generator = self._terms.smooth, np.random.default_rng(0)
        if not self._terms.feasible:
            return []
        drawn = np.array([smooth.random_start(generator) for _ in range(_SAMPLES)])
        # Most of those that are thrown far out come back on an edge or a corner.
        far = drawn * generator.choice([1, 1, -3, 3, -100, 100], drawn.shape)
        points = np.unique(self._objective.proximal_step(far, 0.0), axis=0)
        return list(points[np.argsort(self._objective.value(points))[:_MAX_SEEDS]])

    def _of_convex(self, progress: Progress) -> Reference | None:
        terms, objective = self._terms, self._objective
        if self._programme:
            return programme_reference(self._programme, terms, objective, progress)
        if solver := penalised_least_squares(terms.smooth):
            return least_squares_reference(solver, terms, objective, progress)
        if terms.smooth.minimum_under:
            x = terms.smooth.minimum_under(terms, progress)
        else:
            x = newton_minimum(objective, terms.smooth.default_start(0), progress)
        if x is None:
            return None
        fit = terms.smooth.fit
        if fit and (terms.ridge or fit.system.exact.rank == len(x)):
            return convex_reference(objective, x, None)
        if terms.feasible:
            return with_other_minima(terms, objective, x)
        assert objective.hessian
        return convex_reference(objective, x, objective.hessian(x))


def _curves_up(objective: Objective, size: int) -> bool:
    """Say whether it is a quadratic that ridge has made convex."""
    if not (objective.is_quadratic and objective.hessian):
        return False
    return bool(np.linalg.eigvalsh(objective.hessian(np.zeros(size)))[0] > 0)
