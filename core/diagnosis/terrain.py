"""Evaluates f within a budget, and measures its noise and each unknown's scale at a point.

Only `WIDTH` assumes a unit. The noise is what high differences of f leave (Moré and Wild,
"Estimating computational noise", 2011). Each unknown's step then widens until f's bend stands
above that noise, and narrows until f is a parabola across it.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, Mask, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.objective import Objective

FELT = 100
"""A change in f is taken for real once it is so many times the noise."""
FIRST_STEP = 1e-4
"""As a share of an unknown's size."""
WIDTH = 3.0
"""Where nothing but |x| gives an unknown a size, it may be an offset, and the size this small."""
_SPACINGS = 1e-3 / 30.0 ** np.arange(5)
_PLACES = np.array([1, 1.83, 3.07, 3.71, 5.19, 6.02, 6.94, 8.23, 9])
"""Uneven, so that no ripple in f keeps time with them."""
_DIFFERENCES = np.linalg.qr(np.vander(_PLACES - 5, 5), "complete")[0][:, 5:]
"""Orthonormal weights on those places, which cancel any quartic."""
_OFFSETS = np.arange(-2.0, 3.0)
_FEW_UNKNOWNS = 300


class BudgetSpentError(Exception):
    """No evaluations are left."""


def ratio(values: Array, units: Array) -> Array:
    """Divide by units, giving 0 for an unknown that has none because it can't move."""
    quotients: Array = np.divide(values, units, out=np.zeros(len(units)), where=units > 0)
    return quotients


class Stencil(NamedTuple):
    """What five evenly spaced values of f show. Each is a change in f over one step."""

    rise: Array
    bend: Array
    misfit: Array
    """The third and fourth differences, which a parabola would not have."""

    @classmethod
    def of(cls, values: Array) -> "Stencil":
        changes = values - values[..., 2:3]
        misfit = abs(changes @ [-0.5, 1, 0, -1, 0.5]) + abs(changes @ [1, -4, 6, -4, 1])
        return cls(changes @ [1, -8, 0, 8, -1] / 12, changes @ [0, 1, -2, 1, 0], misfit)


class Survey(NamedTuple):
    """The lie of the land around one point. Each array has an entry for each unknown."""

    noise: float
    sizes: Array
    """|x|, or the width of f's features where x is far from the origin beside that."""
    steps: Array
    """Across these f is a parabola."""
    fine_steps: Array
    """These give the best central differences."""
    scales: Array
    """In these units, f's curvature along each unknown is 1."""
    is_level: Mask
    """Whether f shows neither slope nor curvature."""
    is_blocked: Mask
    """Whether f is undefined so near x that it has no room to curve."""


class Terrain:
    """An objective whose evaluations are counted. It is never called outside its bounds."""

    def __init__(
        self, objective: Objective, size: int, progress: Progress = quietly, budget: float = np.inf
    ) -> None:
        self.objective, self.progress, self.budget = objective, progress, budget
        self.proximal = objective.proximal_part(size)
        self.region, self.spent = self.proximal.region, 0
        self.room = (self.region.high - self.region.low) / 4.1
        """The longest step along each unknown whose stencil fits within its bounds."""
        self.gradient_cost = 2 * size if objective.is_differenced else 1
        self._batch = 1 if objective.is_foreign else max(1, 2**20 // max(objective.work, size))

    def _spend(self, count: int) -> None:
        if self.spent + count > self.budget:
            raise BudgetSpentError
        self.spent += count
        self.progress(tr("Looking for the cause"), self.spent / self.budget)

    def values(self, count: int, points: Callable[[Indices], Array]) -> Array:
        """Return f without any lasso, or NaN, at points that are made a few at a time."""
        found = np.full(count, np.nan)
        for first in range(0, count, self._batch):
            places = np.arange(first, min(first + self._batch, count))
            rows = points(places)
            inside = (np.isfinite(rows) & (rows == self.region.clip(rows))).all(axis=1)
            if len(rows := rows[inside]):
                self._spend(len(rows))
                found[places[inside]] = self.objective.value(rows) - self.proximal.value(rows)
        return np.where(found == np.inf, np.nan, found)

    def along(self, x: Array, direction: Array, distances: Array) -> Array:
        """Return f without any lasso at x + t·direction, for each distance t."""
        return self.values(len(distances), lambda at: x + distances[at, None] * direction)

    def height(self, x: Array) -> float:
        """Return the whole of f, or NaN."""
        return float(self.values(1, lambda _: x[None])[0] + self.proximal.value(x))

    def moved(self, x: Array, move: Array) -> Array:
        """Return the feasible point nearest to x + move, stopping at the lasso's zeros."""
        point = x + move
        if not self.objective.proximal or not np.isfinite(point).all():
            return point
        point[(self.proximal.weights > 0) & (np.sign(point) == -np.sign(x))] = 0
        return self.proximal.step(point, 0.0)

    def gradient(self, x: Array, survey: Survey | None = None) -> Array:
        """Return the given gradient, or else differences, which are one-sided at an edge.

        Those also stand in for an infinite slope, such as √x has at 0, which no search can follow.
        """
        if survey is None or not self.objective.is_differenced:
            self._spend(1)
            given = self.objective.gradient(x)
            if survey is None or not np.isinf(given).any():
                return given
        steps = np.maximum(survey.fine_steps, 1e3 * EPSILON * abs(x))
        ends = self.region.clip(x + np.outer([-1, 1], steps)).T
        values = self._on_axes(x, np.arange(len(x)), ends)
        if (is_outside := np.isnan(values)).any():
            values[is_outside] = self.along(x, x, np.zeros(1))
            ends = np.where(is_outside, x[:, None], ends)
        return np.nan_to_num(np.diff(values)[:, 0] / np.diff(ends)[:, 0])

    def _on_axes(self, x: Array, unknowns: Indices, coordinates: Array) -> Array:
        """Return f with each of these unknowns in turn set to each value in its row."""

        def points(places: Indices) -> Array:
            rows, which = np.tile(x, (len(places), 1)), unknowns[places // coordinates.shape[1]]
            rows[np.arange(len(places)), which] = coordinates.flat[places]
            return rows

        return self.values(coordinates.size, points).reshape(coordinates.shape)

    def stencil(self, x: Array, unknowns: Indices, steps: Array) -> Stencil:
        """Difference f along some unknowns, leaning away from any bound."""
        low, high = self.region.low[unknowns], self.region.high[unknowns]
        centres = np.clip(x[unknowns], low + 2.001 * steps, high - 2.001 * steps)
        coordinates = centres[:, None] + np.outer(steps, _OFFSETS)
        rise, bend, misfit = Stencil.of(self._on_axes(x, unknowns, coordinates))
        return Stencil(rise + bend * (x[unknowns] - centres) / steps, bend, misfit)

    def scattered(self, x: Array, sizes: Array, seed: int = 0) -> Array:
        """Return a move of about these sizes in no special direction, within the bounds."""
        random = np.random.default_rng(seed)
        move = sizes * random.uniform(0.5, 1, len(x)) * random.choice([-1, 1], len(x))
        move = np.where(x + move == self.region.clip(x + move), move, -move)
        return self.region.clip(x + move) - x

    def noise(self, x: Array, sizes: Array) -> float:
        """Estimate how far f strays from a smooth function, near x.

        Noise is the same at every spacing, while the remains of a smooth f or a kink are not. The
        values lie to one side of x, where there may well be a kink.
        """
        direction, here = 100 * self.scattered(x, sizes / 100), self.along(x, x, np.zeros(1))[0]
        rises = self.along(x, direction, np.array([1e-6, -1e-6, 1e-7, -1e-7])) - here
        ahead, behind = abs(rises[:2])
        if np.isnan(ahead) or ahead > 1e3 * behind:  # away from any edge or cliff
            direction = -direction
        distances = np.outer(_SPACINGS, _PLACES)
        tables = self.along(x, direction, distances.ravel()).reshape(distances.shape)
        levels = norms((tables - tables[:, :1]) @ _DIFFERENCES) / 2
        agreed = [min(pair) for pair in pairwise(levels) if max(pair) < 6 * min(pair) < np.inf]
        if abs(rises[:2].sum() - 10 * rises[2:].sum()) < rises[:2].sum() / 100:
            agreed = []  # x is on a crease, and others further off would pass for noise
        finest = min(levels[levels > 0][-2:], default=0.0)
        if np.ptp(tables[-1]) == 0 and (has_changed := abs(tables - here) > 0).any():
            # f is a staircase, or x is on level ground. Only a stair is still there close up.
            near, far = 0.0, distances[has_changed].min()
            finest = abs(tables[distances == far][0] - here)
            for _ in range(24):
                middle = np.array([(near + far) / 2])
                change = abs(self.along(x, direction, middle)[0] - here)
                near, far, finest = (near, *middle, change) if change else (*middle, far, finest)
            finest /= 2
        rounding = EPSILON * (abs(here) + self.proximal.value(x)) / 2
        return float(np.nanmax([*agreed, finest, rounding, 1e-300]))

    def _sizes(self, x: Array) -> Array:
        """Return |x|, but less for a year or a wavelength, over which f is far from a parabola."""
        sizes, least = abs(x), WIDTH * (abs(x) > 10 * WIDTH)
        at = np.flatnonzero(x if len(x) <= 30 else least)
        for share in 0.1, *10.0 ** -np.arange(3, 13):
            steps = np.minimum(share * abs(x), self.room)[at]
            _, bend, misfit = self.stencil(x, at, steps)
            is_settled = misfit <= abs(bend) / 10
            if share == 0.1:  # a power such as x⁴ has no width, though near 0 it is no parabola
                is_settled |= (8 * bend < misfit) & (misfit < 70 * bend)
            elif share < 1e-3:
                is_found = is_settled & (bend != 0)
                sizes[at[is_found]] = np.maximum(30 * steps, least[at])[is_found]
            at = at[~is_settled]
        return sizes

    def survey(self, x: Array) -> Survey:
        """Measure the noise and the scales at x."""
        is_dear = len(x) > min(_FEW_UNKNOWNS, self.budget / 60)
        sizes = abs(x) if is_dear else self._sizes(x)
        noise = self.noise(x, sizes)
        if is_dear and not self.objective.is_differenced:
            return self._equilibrated(x, noise)
        found = self._fitted(x, noise, sizes)
        # An unknown at or near 0 has only now shown its size.
        if (found.steps > sizes / 100).any():
            wider = 1e3 * found.steps * (~found.is_level | found.is_level.all())
            if (again := self.noise(x, wider)) > 10 * noise:
                return self._fitted(x, again, sizes)
        return found

    def _fitted(self, x: Array, noise: float, sizes: Array) -> Survey:
        """Search for each unknown's step, by ever larger leaps and then by bisection."""
        span = 1e24 if self.objective.is_foreign else 1e220
        steps = np.minimum(FIRST_STEP * np.where(x == 0, 1.0, sizes), self.room)
        least = np.where(x == 0, steps / span, np.minimum(1e-13 * abs(x), steps))
        most = np.minimum(np.maximum(steps, FIRST_STEP) * span, self.room)
        narrow, wide, leap = np.zeros(len(x)), np.full(len(x), np.inf), 10.0
        kept, unsettled = np.full((4, len(x)), np.nan), np.flatnonzero(self.room > 0)
        is_blocked, huge = np.zeros(len(x), bool), max(1e5, 1e15 * noise)
        while len(at := unsettled):
            rise, bend, misfit = found = self.stencil(x, at, steps[at])
            is_wide = ~(misfit <= abs(bend) / 10 + 40 * noise + 1e-12 * abs(rise))
            is_narrow = ~is_wide & (abs(bend) < FELT * noise) & (abs(rise) < 1e10 * noise)
            is_better = ~is_wide | (narrow[at] == 0)
            kept[:, at[is_better]] = np.array([steps[at], *found])[:, is_better]
            wide[at[is_wide]], narrow[at[is_narrow]] = steps[at[is_wide]], steps[at[is_narrow]]
            # A leap to a huge number is how many functions say that they are undefined.
            is_wall = np.isnan(misfit) | ((misfit > huge) & (steps < 1e-8 * abs(x))[at])
            is_blocked[at[is_wide]] = is_wall[is_wide]
            tried = np.where(narrow == 0, steps / leap, np.sqrt(narrow) * np.sqrt(wide))
            tried = np.clip(np.where(wide == np.inf, steps * leap, tried), least, most)
            is_open = (is_wide | is_narrow) & (abs(np.log(tried / steps)[at]) > 0.3)
            steps, unsettled, leap = tried, at[is_open], min(leap**1.5, 1e30)
        steps, rise, bend, misfit = np.nan_to_num(kept)
        # One that f never feels alone may yet be felt with others, as in a product at 0.
        is_unfelt = (narrow >= most) & (most < self.room)
        steps = np.where(is_unfelt, np.where(x == 0, 1.0, abs(x)) / 100, steps)
        felt = np.maximum(abs(bend), FELT * noise)
        fine = steps * np.clip(np.cbrt(noise / (misfit + noise)), 1e-3, 1)
        scales = steps / np.sqrt(np.maximum(felt, 1e-6 * abs(rise)))
        is_level = (np.maximum(abs(bend), abs(rise)) < FELT * noise) & (steps > 0)
        is_blocked &= (abs(bend) < FELT * noise) | (wide <= least)
        is_blocked &= (steps <= abs(x)) | (narrow == 0)
        return Survey(noise, sizes, steps, fine, scales, is_level & ~is_blocked, is_blocked)

    def _equilibrated(self, x: Array, noise: float) -> Survey:
        """Find the scales of many unknowns together, from a few products with the Hessian.

        This is Ruiz's equilibration with the rows' lengths sampled, as by Bradley and Murray.
        """
        sizes = np.where(x == 0, np.median(abs(x)) or 1.0, abs(x))
        if self.objective.residual or self.objective.form:
            scales = 1 / np.sqrt(self.objective.diagonal(x))
        else:
            scales, here = sizes, self.gradient(x)
            for turn, count in enumerate((2, 2, 2, 2, 4, 4, 8, 16)):
                length = FIRST_STEP / 10 * np.median(sizes / scales)
                moves = (self.scattered(x, length * scales, 16 * turn + k) for k in range(count))
                changes = [scales * (self.gradient(x + move) - here) / length for move in moves]
                rows = np.sqrt(np.mean(np.square(changes), axis=0))
                scales = scales / np.sqrt(np.where((rows > 0) & (rows < np.inf), rows, 1.0))
        steps = scales * max(FIRST_STEP * np.median(abs(x) / scales), math.sqrt(FELT * noise))
        return Survey(noise, abs(x), steps, steps, scales, *np.zeros((2, len(x)), bool))
