"""Finds x* of least squares under ridge, lasso or both, quickly for a new λ."""

import threading
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.matrices import stacked
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.exact.active_face import Face
from descent_lab.core.exact.columns import Columns
from descent_lab.core.exact.factorise import factorise
from descent_lab.core.exact.polyhedron import Polyhedron
from descent_lab.core.exact.programme import Programme, least_slopes
from descent_lab.core.exact.refine import tilted_least_squares
from descent_lab.core.exact.result import Reduced
from descent_lab.core.exact.ridge import HARMLESS_GROWTH, RidgeSpectrum, has_spectrum, solve_ridge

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
