"""Minimises ½‖Ax − b‖² + ½λ‖x‖², for one λ accurately or for many quickly."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm, norms, squares
from descent_lab.core.basics.matrices import dense, stacked
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.auto import solve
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
