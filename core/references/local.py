"""The local minima of a formula, or of any f that is not convex under added terms."""

from collections.abc import Sequence

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.problems.surface import Region
from descent_lab.core.references.descents import Ground, LocalMinimum
from descent_lab.core.references.minima import NOT_FOUND, Minima, remembered
from descent_lab.core.references.newton import FINDING, smooth_minimum
from descent_lab.core.references.reference import Kind, Reference

_SAMPLES, _FEASIBLE_SAMPLES = 64**2, 100
_MAX_DIPS, _MAX_SEEDS = 40, 12
# Descents are slow beside Newton's method, so a survey rations them.
_MAX_DESCENTS, _MAX_FRUITLESS_DESCENTS = 12, 2
_SAME_POINT = 1e-8
_UNCERTAINTY_WORTH_TELLING = 1e-6


class LocalMinima(Minima):
    """Those that a survey finds beforehand, and those below the points that are given."""

    def __init__(self, problem: Problem, smooth: Minima | None = None) -> None:
        super().__init__(problem, smooth)
        surface = problem.surface
        self._listed = surface.minima if surface and not problem.composition else ()
        self.is_searched = not self._listed
        self.why_none = NOT_FOUND if problem.composition else None
        self._units = surface.units if surface else np.ones(problem.size)
        self._ground = Ground(problem.objective, self._units)
        self._surveyed: list[LocalMinimum] | None = None
        self._below = remembered(self._new_below)

    @override
    @np.errstate(all="ignore")
    def reference(
        self, points: Sequence[Array] = (), progress: Progress = quietly
    ) -> Reference | None:
        if self._surveyed is None:
            self._surveyed = self._survey(progress)
        below = (each for x in points if self.is_searched for each in self._below(x, progress))
        distinct: list[LocalMinimum] = []
        for minimum in [*self._surveyed, *below]:
            if not any(other.is_at(minimum.x) or minimum.is_at(other.x) for other in distinct):
                distinct.append(minimum)
        if not distinct:
            return None
        # Of equally low ones, the first found leads.
        usual = abs(float(self.problem.objective.value(self.problem.default_start(0))))
        scale = max(abs(minimum.value) for minimum in distinct) + np.fmin(usual, 1)
        distinct.sort(key=lambda minimum: round(minimum.value / (scale or 1), 14))
        best = distinct[0]
        kind: Kind = "exact" if self._listed else "best-found" if self.problem.curve else "local"
        remarks: tuple[Words, ...] = self.remarks_at(best.x)
        if not best.is_isolated:
            remarks = (tr_lazy("The minimum is not unique. x* is one of them."),)
        if best.uncertainty > _UNCERTAINTY_WORTH_TELLING * (1 + norm(best.x / best.units)):
            distance = number(best.uncertainty * best.units.max(), 1)
            rough = tr_lazy("The search places x* only to about {distance}.", distance=distance)
            remarks = (rough,)
        return Reference(np.array([minimum.x for minimum in distinct]), best.value, kind, remarks)

    def _survey(self, progress: Progress) -> list[LocalMinimum]:
        """Return the minima below the usual start and the lowest ground, some repeated."""
        surface, ground = self.problem.surface, self._ground
        if self._listed:
            polished = (ground.regular_minimum(np.array(x, float)) for x in self._listed)
            return [*filter(None, polished)]
        if surface is None or self.problem.composition:
            found, seeds = [], self._seeds_under_terms(progress)
        else:
            found, seeds = ground.descended_to(surface.start, []), [*self._dips(surface.region)]
            if (surface.units != surface.grain).any():
                seeds += [*self._dips(Region.around(0 * surface.start, surface.units))]
        descents = fruitless = 0
        for seed in seeds:
            progress(str(FINDING), None)
            if minimum := self._by_newton(seed, progress):
                found.append(minimum)
            elif surface and descents < _MAX_DESCENTS and fruitless < _MAX_FRUITLESS_DESCENTS:
                found += (new := ground.descended_to(seed, found))
                descents, fruitless = descents + 1, fruitless + (not new)
        if surface and not found:
            return ground.level_minimum(surface.start)
        if surface and self.problem.composition:
            best = min(found, key=lambda each: each.value)
            hessian = np.nan_to_num(required(self.problem.objective.hessian)(best.x))
            if np.linalg.matrix_rank(hessian, hermitian=True) < len(hessian):
                found.insert(0, best._replace(is_isolated=ground.is_isolated(best.x)))
        return found

    def _new_below(self, x: Array, progress: Progress) -> list[LocalMinimum]:
        """Return the minimum at or downhill of a point, unless it is known or none is found."""
        known = self._surveyed or []
        if any(minimum.is_at(x) for minimum in known):
            return []
        nearby = self._by_newton(x, progress)
        if nearby and not self.problem.composition and not nearby.is_at(x, 1e-2):
            nearby = None  # from further off, Newton's method may have leapt to another basin
        if nearby or not self.problem.surface:
            return [nearby] if nearby else []
        if known and not known[0].is_isolated:
            return self._ground.level_minimum(x)
        return self._ground.descended_to(x, known)

    def _by_newton(self, seed: Array, progress: Progress) -> LocalMinimum | None:
        if not self.problem.composition:
            return self._ground.regular_minimum(seed)
        objective = self.problem.objective
        if (x := smooth_minimum(objective, seed, progress)) is None:
            return None
        units = self._units if self.problem.surface else np.full(len(x), norm(x) or 1.0)
        return LocalMinimum(x, float(objective.value(x)), _SAME_POINT * norm(x / units), units)

    def _seeds_under_terms(self, progress: Progress) -> list[Array]:
        """Return the smooth problem's minima, and low points of the feasible set and its edges."""
        problem, objective = self.problem, self.problem.objective
        own = self.smooth.reference((), progress)
        minima = own.points[:_MAX_SEEDS] if own else np.zeros((0, problem.size))
        seeds = [*minima, np.zeros(problem.size), problem.default_start(0)]
        if objective.proximal and objective.proximal.feasible:
            generator = np.random.default_rng(0)
            drawn = np.array([problem.random_start(generator) for _ in range(_FEASIBLE_SAMPLES)])
            if own and problem.curve:
                drawn = own.x * (1 + drawn / 2)
            # Most of those that are thrown far out come back on an edge or a corner.
            far = drawn * generator.choice([1, 1, -3, 3, -100, 100], drawn.shape)
            points = np.unique(objective.proximal_step(far, 0.0), axis=0)
            seeds += [*points[np.argsort(objective.value(points))[:_MAX_SEEDS]]]
        return [*{seed.tobytes(): seed for seed in seeds}.values()]

    def _dips(self, region: Region) -> Array:
        """Return sampled points, lowest first. Of a grid, only those with no lower neighbour."""
        points = region.sample(_SAMPLES)
        heights = np.nan_to_num(self.problem.objective.value(points), nan=np.inf, posinf=np.inf)
        is_dip = np.isfinite(heights)
        if heights.ndim == points.shape[-1]:
            padded = np.pad(heights, 1, mode="edge")
            windows = np.lib.stride_tricks.sliding_window_view(padded, (3,) * heights.ndim)
            around = windows.reshape(*heights.shape, -1)
            is_dip &= (heights == around.min(axis=-1)) & (heights < around.max(axis=-1))
        return np.asarray(points[is_dip][np.argsort(heights[is_dip], kind="stable")][:_MAX_DIPS])
