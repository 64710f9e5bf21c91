"""The local minima of a formula, or of any f that is not convex under added terms.

The check of a minimum is the same for smooth, flat and kinked ones: descents from all round the
point must come back to it, or where minima are many, to its level. Saddles and plateaus fail it,
and so does a crease where a descent has merely stalled.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.problems.surface import Region
from descent_lab.core.references.newton import FINDING, newton, smooth_minimum
from descent_lab.core.references.reference import NOT_FOUND, Kind, Minima, Reference, remembered

_SAMPLES, _FEASIBLE_SAMPLES = 64**2, 100
_SAMPLING_WORK = 10**8
_MAX_DIPS, _MAX_SEEDS = 40, 12
# Descents are slow beside Newton's method, so a survey rations them.
_MAX_DESCENTS, _MAX_FRUITLESS_DESCENTS = 12, 2
_SAME_POINT = 1e-8
_UNCERTAINTY_WORTH_TELLING = 1e-6
_NEWTON_STEPS = 16
_DILATION = 2.0
_DILATIONS_PER_UNKNOWN = 400
_MAX_STRIDES = 200
_WALL = 1e3
"""Beyond a constraint, the ground is taken to rise so many times as steeply as f slopes."""
_PROBE_RADII = (1e-2, 1e-5)
"""How far from a point its probes start, relative to its size. Minima may lie close together."""
_ROUND_DENOMINATORS = sorted({*range(1, 25), *(10**power for power in range(10))}, reverse=True)


class LocalMinimum(NamedTuple):
    """A checked local minimiser, with f there and the accuracy of its place in these units."""

    x: Array
    value: float
    uncertainty: float
    units: Array
    is_isolated: bool = True

    def is_at(self, x: Array, tolerance: float = 1e-9) -> bool:
        """Return whether a point is this minimum, as far as can be told."""
        reach = 10 * self.uncertainty + tolerance * _size(self.x / self.units)
        return norm((x - self.x) / self.units) <= reach


def _size(z: Array) -> float:
    return 1 + norm(z)


class Ground:
    """An objective in unknowns z = x / units, so that any minimum lies at a moderate z."""

    def __init__(self, objective: Objective, units: Array) -> None:
        self._objective, self._units = objective, units
        proximal = objective.proximal_part(len(units))
        self._weights = proximal.weights if proximal.weights.any() else None
        rows = proximal.region.with_bounds_as_rows()
        lengths = norms(rows.normals * units)
        normals, limits = rows.normals * units / lengths[:, None], rows.limits / lengths
        self._walls = normals[~rows.is_equality], limits[~rows.is_equality]
        self._axes = np.eye(len(units))
        """Orthonormal columns, along which the equalities leave z free."""
        if rows.is_equality.any():
            _, values, axes = np.linalg.svd(normals[rows.is_equality])
            self._axes = axes[np.count_nonzero(values > 1e-12) :].T

    def regular_minimum(self, x: Array) -> LocalMinimum | None:
        """Return the minimum with a positive definite Hessian that Newton's method soon reaches."""
        objective, units = self._objective, self._units
        hessian_at = required(objective.hessian)
        try:
            np.linalg.cholesky(hessian_at(x))
            x, _ = newton(objective, x, steps=_NEWTON_STEPS)
            np.linalg.cholesky(hessian := hessian_at(x) * units * units[:, None])
            z, step = x / units, np.linalg.solve(hessian, objective.gradient(x) * units)
        except np.linalg.LinAlgError:
            return None
        if not np.linalg.norm(step) <= 1e-11 * _size(z):
            return None
        # At a kink or an inflexion, the Hessian does not describe the ground nearby.
        radius, axes = 1e-7 * _size(z), np.linalg.eigh(hessian).eigenvectors.T
        ways = np.vstack([axes, -axes])
        if np.isnan(objective.value(x + radius * ways * units)).any():  # as x·log x near its edge
            radius = min(radius, np.abs(z).min() / 100)
        offsets = radius * ways
        slopes = objective.gradient(x + offsets * units) * units
        if not np.abs(np.linalg.solve(hessian, slopes.T).T - offsets).max() < radius / 10:
            return None
        return self._rounded(np.array([z, z - step]))

    def descended_to(self, x: Array, known: Sequence[LocalMinimum]) -> list[LocalMinimum]:
        """Return the minimum that descents from a point lead to, unless it is known or is none."""
        units = self._units
        z = self._objective.proximal_step(x, 0.0) / units
        # A second descent starts afresh where a long curved valley has worn the first one down.
        for _ in range(2):
            end = self._descend(z, 1e-3 * _size(z))
            if end is None or any(minimum.is_at(end * units) for minimum in known):
                return []
            if not self._objective.proximal and (minimum := self.regular_minimum(end * units)):
                return [minimum]
            z = end
        minimum = self._isolated_minimum(z)
        return [minimum] if minimum else []

    def level_minimum(self, x: Array) -> list[LocalMinimum]:
        """Return where a descent rests, if that is one of a line or a patch of minima."""
        first = self._objective.proximal_step(x, 0.0) / self._units
        if (z := self._descend(first, 1e-3 * _size(first))) is None or _size(z) > 1 / EPSILON:
            return []
        # eˣ, too, comes to rest, but only after its slope has dwindled for much of the way.
        shares = np.append(np.linspace(0, 1, 20)[:-1], 0.5 ** np.arange(2, 40))
        slopes = np.abs([self._slope(first + share * (z - first)) for share in shares])
        if ((slopes > 0) & (slopes < 1e-12 * slopes.max(axis=0))).any():
            return []
        offsets = _PROBE_RADII[0] * _size(z) * _probe_directions(self._axes.shape[1]) @ self._axes.T
        ends = [self._descend(z + offset, norm(offset) / 100) for offset in offsets]
        if any(end is None for end in ends):
            return []
        minimum = self._rounded(z[None])._replace(is_isolated=False)
        rise = self._heights(z + offsets).max() - minimum.value
        tolerance = 1e-10 * rise + 100 * EPSILON * abs(minimum.value)
        is_level = (np.abs(self._heights(np.array(ends)) - minimum.value) <= tolerance).all()
        return [minimum] if is_level and self._has_floor(minimum, offsets) else []

    def is_isolated(self, x: Array) -> bool:
        """Say whether descents from all round a minimum come back to it."""
        return self._isolated_minimum(x / self._units) is not None

    def _slope(self, z: Array) -> Array:
        """Return a subgradient, in which a steep wall stands for each inequality."""
        gradient = self._objective.gradient(z * self._units)
        if self._weights is not None:
            gradient = gradient + self._weights * np.sign(z)
        gradient, (normals, limits) = gradient * self._units, self._walls
        if len(limits) and (is_beyond := normals @ z > limits).any():
            gradient = np.nan_to_num(gradient, posinf=0, neginf=0)
            return np.asarray(gradient + _WALL * (norm(gradient) or 1) * is_beyond @ normals)
        return gradient

    def _heights(self, zs: Array) -> Array:
        objective = self._objective
        return objective.value(objective.proximal_step(zs * self._units, 0.0))

    def _descend(self, z: Array, stride: float) -> Array | None:
        """Return where Shor's r-algorithm comes to rest, or None if f falls without end.

        Each step walks downhill in strides until the slope turns, and then shrinks space along the
        change in the gradient. It needs no curvature and compares no values of f, so kinks and very
        flat floors don't stop it.
        """
        basis, gradient = stride * self._axes, self._slope(z)
        for _ in range(_DILATIONS_PER_UNKNOWN * basis.shape[1]):
            if not gradient.any() or np.abs(basis).max() < EPSILON * _size(z) / 10:
                return z
            direction = basis @ _unit(gradient @ basis)
            if not np.isfinite(direction).all():
                return z
            for strides in range(_MAX_STRIDES):
                ahead = z - direction
                new_gradient = self._slope(ahead)
                slope = new_gradient @ direction
                if not math.isfinite(slope):
                    direction, basis = direction / 2, basis / 2
                    continue
                z = ahead
                if slope <= 0:
                    break
                if strides >= 2:
                    direction, basis = 1.5 * direction, 1.5 * basis
            else:
                return z if norm(direction) < EPSILON * _size(z) else None
            change = _unit((new_gradient - gradient) @ basis)
            basis = basis - (1 - 1 / _DILATION) * (basis @ change)[:, None] * change
            gradient = new_gradient
        return z

    def _isolated_minimum(self, z: Array) -> LocalMinimum | None:
        """Return the minimum at z, which may be flat or kinked, if descents come back to it."""
        directions = _probe_directions(self._axes.shape[1]) @ self._axes.T
        for radius in _size(z) * np.array(_PROBE_RADII):
            ends = [z]
            for direction in directions:
                end = self._descend(z + radius * direction, radius / 100)
                if end is None or not norm(end - z) < radius / (10 * math.sqrt(len(z))):
                    break
                ends.append(end)
            else:
                minimum = self._rounded(np.array(ends))
                return minimum if self._has_floor(minimum, radius * directions) else None
        return None

    def _has_floor(self, minimum: LocalMinimum, offsets: Array) -> bool:
        """Return whether f levels off towards the point, as it does not at a pole or a jump."""
        z = minimum.x / self._units
        far, near, nearest = (self._heights(z + share * offsets) for share in (1, 1e-3, 1e-6))
        rounding = 100 * EPSILON * np.abs(far).min()
        levels_off = np.max(near - nearest) <= 0.7 * np.max(far - near) + rounding
        return bool(levels_off and far.min() >= minimum.value - rounding)

    def _rounded(self, estimates: Array) -> LocalMinimum:
        """Return the lowest estimate, rounded (to 0 or ⅓, say) as far as their spread allows."""
        values = self._heights(estimates)
        z, spread = estimates[values.argmin()], np.ptp(estimates, axis=0)
        tolerance = 4 * spread + 16 * EPSILON * _size(z)
        rounded = z
        for denominator in _ROUND_DENOMINATORS:
            simpler = np.round(z * denominator) / denominator + 0.0
            rounded = np.where(np.abs(simpler - z) <= tolerance, simpler, rounded)
        ceiling = values.max() + 16 * EPSILON * np.abs(values).max()
        for candidate in (rounded, np.where(rounded == 0, 0.0, z), z):
            if not (value := float(self._heights(candidate))) > ceiling:
                break
        x = self._objective.proximal_step(candidate * self._units, 0.0)
        # A formula such as −sin(x)/x has no value at the very point.
        value = float(values.min()) if math.isnan(value) else value
        return LocalMinimum(x, value, norm(spread), self._units)


def _unit(vector: Array) -> Array:
    return vector / math.hypot(*vector.tolist())


def _probe_directions(size: int) -> Array:
    """Return unit vectors: an axis and a diagonal, where floors often run, and random pairs."""
    if not size:
        return np.zeros((1, 0))
    orthogonal = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q[:3]
    return np.vstack([np.eye(1, size), np.full(size, size**-0.5), orthogonal, -orthogonal])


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
        if best.uncertainty > _UNCERTAINTY_WORTH_TELLING * _size(best.x / best.units):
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
        if self.problem.curve and found and Composition.of(self.problem).is_penalised:
            found += self._under_a_heavy_penalty(min(each.value for each in found), progress)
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

    def _under_a_heavy_penalty(self, least: float, progress: Progress) -> list[LocalMinimum]:
        """Look for lower ground among small unknowns of either sign, where no seed may lead."""
        objective, generator = self.problem.objective, np.random.default_rng(0)
        own = self.smooth.reference((), progress)
        if not (own and least > 2 * own.objective):  # a light one has not changed the basin
            return []
        count = min(max(_SAMPLING_WORK // max(objective.work, 1), _FEASIBLE_SAMPLES), _SAMPLES)
        shape = count, len(own.x)
        sizes = np.where(generator.random(shape) < 0.5, abs(own.x), 1)
        drawn = generator.normal(size=shape) * sizes * 10 ** generator.uniform(-2, 0, (count, 1))
        points = objective.proximal_step(drawn, 0.0)
        lowest = points[np.argsort(objective.value(points))[:_MAX_SEEDS]]
        return [*filter(None, (self._by_newton(seed, progress) for seed in lowest))]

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
