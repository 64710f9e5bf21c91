"""Finds x* of least squares under ridge, lasso or both, quickly for a new λ."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Indices,
    Matrix,
    dense,
    norm,
    norms,
    squares,
    stacked,
)
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.exact.active_face import Columns, Face
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.factorise import factorise
from descent_lab.core.exact.programme import Polyhedron, Programme, least_slopes
from descent_lab.core.exact.refine import tilted_least_squares
from descent_lab.core.exact.result import Reduced

_MAX_SPECTRUM = 2000
_MAX_DENSE_ENTRIES = 2 * 10**7
HARMLESS_GROWTH = 1000
"""A quick route's x* is used while it magnifies rounding by less than this."""
_TRIALS = 400


class Centred(NamedTuple):
    """A centred problem has the penalised columns and b, less what the intercept can fit."""

    matrix: Array
    target: Array
    kept: Array
    """1 for each of A's columns that is in `matrix`, and 0 for the intercept's."""
    shares: Array
    """For the intercept's column, if any: how much of it was taken from each of the others."""
    level: Array
    """And from b."""

    @classmethod
    def of(cls, a: Matrix, b: Array, penalised: Array) -> "Centred":
        """Take the unpenalised column out of the others."""
        whole = np.column_stack([dense(a), b])
        rest, free = whole[:, np.append(penalised != 0, True)], whole[:, :-1][:, penalised == 0]
        taken, lengths = np.zeros((free.shape[1], rest.shape[1])), norms(free.T)
        for _ in range(2):  # twice is enough to be orthogonal to rounding
            part = (free / lengths).T @ rest / lengths[:, None]
            rest, taken = rest - free @ part, taken + part
        return cls(rest[:, :-1], rest[:, -1], penalised, taken[:, :-1], taken[:, -1])

    def with_intercept(self, slopes: Array) -> Array:
        """Return the whole x, or rows of them, given the penalised coefficients."""
        x = np.empty((*slopes.shape[:-1], len(self.kept)))
        x[..., self.kept != 0] = slopes
        x[..., self.kept == 0] = self.level - slopes @ self.shares.T
        return x


def solve_ridge(
    a: Matrix, b: Array, penalised: Array, ridge: float, progress: Progress
) -> tuple[Array, float | None]:
    """Return x* as the exact solve finds it, with any bound on its error as in `Exact.accuracy`."""
    (m, n), root = a.shape, ridge**0.5
    if n > max(2 * m, 300) and (isinstance(a, np.ndarray) or m * n <= _MAX_DENSE_ENTRIES):
        # x and the residual over √λ are together the shortest solution of a system with m rows.
        centred = Centred.of(a, b, penalised)
        exact = solve(np.hstack([centred.matrix, root * np.eye(m)]), centred.target, progress)
        return centred.with_intercept(exact.x[:-m]), exact.accuracy
    exact = solve(stacked(a, root * penalised), np.append(b, np.zeros(n)), progress)
    return exact.x, exact.accuracy


def has_spectrum(a: Matrix) -> bool:
    """Say whether a singular value decomposition of A takes seconds at most."""
    m, n = map(int, a.shape)
    return min(m, n) <= _MAX_SPECTRUM and m * n <= _MAX_DENSE_ENTRIES


class RidgeSpectrum:
    """A ridge spectrum gives x* and its measures for any λ from one SVD.

    Along each singular direction, ridge keeps the share σ²/(σ² + λ) of the plain solution.
    """

    def __init__(self, reduced: Reduced, rows: int, penalised: Array) -> None:
        self._rows = rows
        self._centred = centred = Centred.of(reduced.matrix, reduced.target, penalised)
        # With the largest columns first, most small singular values keep their digits.
        self._lengths = norms(centred.matrix.T)
        order = np.argsort(-self._lengths)
        right, values, left = np.linalg.svd(centred.matrix.T[order], full_matrices=False)
        self._directions = np.ascontiguousarray(right[np.argsort(order)].T)
        # What rounding alone could make of the columns that a direction mixes is no singular value.
        noise = 4 * EPSILON * len(values) ** 0.5 * (np.abs(self._directions) @ self._lengths)
        self._values = np.where(values > noise, values, 0.0)
        self._along = left @ centred.target
        self._unfitted = squares(centred.target - self._along @ left) + 2 * reduced.offset

    @property
    def ends(self) -> tuple[float, float]:
        """Return the λ below which ridge changes little, and the one above which little is left."""
        known = self._values[self._values > 0]
        if not len(known):
            return 0.01, 100.0
        # Further down the spectrum is rounding's, unless it is the columns' units that spread it.
        floor = 1e-7 * self._lengths[self._lengths > 0].min()
        return float(max(known.min() / 30, floor)) ** 2, float(10 * known.max()) ** 2

    def solutions(self, ridges: Array) -> Array:
        """Return a row with x* for each λ."""
        return self._centred.with_intercept(self._components(ridges) @ self._directions)

    def accurate_solution(self, ridge: float) -> Array | None:
        """Return x*, unless rounding costs it more digits than it would the exact solve."""
        matrix, target = self._centred.matrix, self._centred.target
        curvatures = self._values**2 + ridge
        inverse_diagonal = (1 / curvatures) @ self._squared_directions
        slopes = self._components(np.array([ridge]))[0] @ self._directions
        gradient = (matrix @ slopes - target) @ matrix + ridge * slopes
        step = (self._directions @ gradient / curvatures) @ self._directions
        if len(curvatures) == len(slopes):
            growth = (inverse_diagonal * (self._lengths**2 + ridge)).max()
        else:
            growth = curvatures[0] / np.sort(curvatures)[min(1, len(curvatures) - 1)]
        if growth < HARMLESS_GROWTH and norm(step) <= 1e-11 * norm(slopes):
            return self._centred.with_intercept(slopes - step)
        return None

    def freedom(self, ridges: Array) -> Array:
        """Return the fit's degrees of freedom at each λ, which is the trace of its hat matrix."""
        return np.asarray((1 - self._dropped(ridges)).sum(axis=1) + len(self._centred.level))

    def by_gcv(self) -> float:
        """Return the λ with the least generalised cross-validation score."""
        return self._best(
            lambda ridges: gcv(self._residual_squares(ridges), self.freedom(ridges), self._rows)
        )

    def by_l_curve(self) -> float | None:
        """Return the λ at which the L-curve bends most (Hansen, 1992), or None if it never does."""
        best = self._best(lambda ridges: -self._bend(ridges))
        return best if self._bend(np.array([best]))[0] > 0 else None

    @cached_property
    def _squared_directions(self) -> Array:
        return np.asarray(self._directions**2)

    def _dropped(self, ridges: Array) -> Array:
        return np.asarray(ridges[:, None] / (self._values**2 + ridges[:, None]))

    def _components(self, ridges: Array) -> Array:
        return np.asarray(self._values / (self._values**2 + ridges[:, None]) * self._along)

    def _residual_squares(self, ridges: Array) -> Array:
        return np.asarray(squares(self._dropped(ridges) * self._along) + self._unfitted)

    def _bend(self, ridges: Array) -> Array:
        """Return the curvature of (log ‖Ax − b‖, log ‖x‖), which is positive at a corner."""
        parts = self._components(ridges) ** 2
        size = parts.sum(axis=1)
        # Minus the slope of log ‖x‖ against log λ, and the slope of log ‖Ax − b‖ over that.
        shrinking = (parts * self._dropped(ridges)).sum(axis=1) / size
        trade = ridges * size / self._residual_squares(ridges)
        turning = trade * (1 - 2 * shrinking * (1 + trade))
        return np.asarray(turning / (shrinking * (1 + trade**2) ** 1.5))

    @np.errstate(all="ignore")
    def _best(self, score: Callable[[Array], Array]) -> float:
        low, high = self.ends
        for _ in range(3):
            ridges = np.geomspace(low, high, _TRIALS)
            best = int(np.argmin(np.nan_to_num(score(ridges), nan=np.inf)))
            low, high = ridges[max(best - 1, 0)], ridges[min(best + 1, _TRIALS - 1)]
        return float(ridges[best])


@np.errstate(all="ignore")
def gcv(residual_squares: Array, freedom: Array, rows: int) -> Array:
    """Return m‖Ax − b‖²/(m − df)², which estimates the mean squared error on new rows.

    It is the generalised cross-validation of Golub, Heath and Wahba (1979).
    """
    return np.where(freedom < rows, rows * residual_squares / (rows - freedom) ** 2, np.nan)


_SMALL_WORK, _SMALL_ENTRIES = 5 * 10**7, 2 * 10**5
"""Up to this m·n² and m·n, solving afresh in doubled precision keeps up with a drag."""
_JUST_BELOW = 1 - 1e-6
_LEAST_SHARE = 1e-9
"""Knots are followed down to this share of the first."""


class PenalisedLeastSquares:
    """Penalised least squares keeps what does not depend on λ, and the last lasso's signs.

    `penalised` has 1 for each unknown, but 0 for an intercept.
    """

    def __init__(self, a: Matrix, b: Array, reduced: Reduced, penalised: Array) -> None:
        self.a, self.b, self.reduced, self.penalised = a, b, reduced, penalised
        self._columns = Columns(reduced.matrix, reduced.target)
        self._last, self._lock = np.zeros(len(penalised)), threading.Lock()

    @cached_property
    def spectrum(self) -> RidgeSpectrum | None:
        """Return the spectrum, unless A is too large for one."""
        if not has_spectrum(self.reduced.matrix):
            return None
        return RidgeSpectrum(self.reduced, len(self.b), self.penalised)

    @cached_property
    def greatest_lasso(self) -> float:
        """Return the λ from which on the lasso leaves nothing but an intercept."""
        gradient = self._columns.gradient(self.on_support(np.zeros(len(self.penalised)), 0.0))
        return float(np.abs(self.penalised * gradient).max())

    def support(self, x: Array) -> Indices:
        return np.flatnonzero((x != 0) | (self.penalised == 0))

    def on_support(self, x: Array, ridge: float) -> Array:
        """Return the minimum with no lasso, among the points with the zeros of x."""
        zeros = np.zeros(len(x))
        face = Face(self._columns, ridge * self.penalised, self.support(x), np.empty((0, len(x))))
        return face.step(zeros, zeros).change

    def lasso(self, lasso: float, ridge: float) -> Programme:
        counted, anywhere = self.penalised, Polyhedron.whole(len(self.penalised))
        return Programme(self._columns, anywhere, 0 * counted, lasso * counted, ridge * counted)

    @np.errstate(all="ignore")
    def solve(
        self, ridge: float, lasso: float, progress: Progress = quietly
    ) -> tuple[Array, float | None]:
        """Return x*, with any bound on its error as in `Exact.accuracy`."""
        if lasso:
            problem = self.lasso(lasso, ridge)
            with self._lock:
                self._last = x = problem.minimise(self._last, progress).x
            refined = self._refined(problem, x, progress)
            is_sure = _is_optimal(problem, x) or _is_optimal(problem, refined)
            return refined, None if is_sure else 1.0
        spectrum = None if self._is_small else self.spectrum
        if spectrum and (quick := spectrum.accurate_solution(ridge)) is not None:
            return quick, None
        is_large = not has_spectrum(self.reduced.matrix)
        if is_large and self._columns.lengths.max() ** 2 < HARMLESS_GROWTH * ridge:
            x = self.on_support(self.penalised, ridge)
            if _is_optimal(self.lasso(0.0, ridge), x):
                return x, None
        return solve_ridge(self.a, self.b, self.penalised, ridge, progress)

    @property
    def _is_small(self) -> bool:
        m, n = map(int, self.a.shape)
        return m * n * min(m, n) <= _SMALL_WORK and m * n <= _SMALL_ENTRIES

    def _refined(self, problem: Programme, x: Array, progress: Progress) -> Array:
        """Mend the last digits of the coefficients that are not zero, from A itself."""
        chosen = self.support(x)
        if not self._is_small or not 0 < len(chosen) <= 2 * min(self.a.shape):
            return x
        columns = stacked(cast(Matrix, self.a[:, chosen]), np.sqrt(problem.ridge[chosen]))
        factor = factorise(columns, progress)
        if not factor.contraction < 0.5:
            return x
        slopes, refined = (problem.weights * np.sign(x))[chosen], x.copy()
        target = np.append(self.b, np.zeros(len(chosen)))
        refined[chosen] = tilted_least_squares(factor, target, slopes, progress)
        # At a knot a coefficient is zero but for rounding, which may fall on either side.
        crossed = (problem.weights > 0) & (refined * np.sign(x) < 0)
        refined[crossed] = 0
        return refined if not crossed.any() or _is_optimal(problem, refined) else x


def _is_optimal(problem: Programme, x: Array) -> bool:
    left = least_slopes(problem.region, problem.weights, x, problem.gradient(x))
    return bool((np.abs(left) <= 1000 * problem.noise(x)).all())


class Knot(NamedTuple):
    """A knot is a λ at which some unknowns enter or leave the fit, as λ falls."""

    strength: float
    entering: tuple[int, ...]
    leaving: tuple[int, ...]


def knots(solver: PenalisedLeastSquares, ridge: float, progress: Progress) -> Iterator[Knot]:
    """Yield the knots from the greatest λ down."""
    strength, x = solver.greatest_lasso, np.zeros(len(solver.penalised))
    while strength > _LEAST_SHARE * solver.greatest_lasso:
        below = _JUST_BELOW * strength
        before, x = x, solver.lasso(below, ridge).minimise(x, progress).x
        changes = solver.penalised * (np.abs(np.sign(x)) - np.abs(np.sign(before)))
        if changes.any():
            entering, leaving = np.flatnonzero(changes > 0), np.flatnonzero(changes < 0)
            yield Knot(strength, tuple(entering.tolist()), tuple(leaving.tolist()))
        strength = _next_knot(solver, ridge, below, x)


@np.errstate(all="ignore")
def _next_knot(solver: PenalisedLeastSquares, ridge: float, strength: float, x: Array) -> float:
    """Return the greatest λ under this one at which the signs of x stop being right, or 0."""
    lasso, moving = solver.lasso(strength, ridge), (x != 0) | (solver.penalised == 0)
    # With these signs, x and the gradient go straight to their values at λ = 0.
    end = solver.on_support(x, ridge)
    now, last = lasso.gradient(x), lasso.gradient(end)
    shares = [np.where(moving, solver.penalised * end / (end - x), 0)]
    is_pulled = ~moving & (np.abs(last) > 100 * lasso.noise(end))
    shares += [np.where(is_pulled, last / (last - now + side * strength), 0) for side in (1, -1)]
    found = np.concatenate(shares)
    return float(strength * found[(found > 0) & (found < 1)].max(initial=0))
