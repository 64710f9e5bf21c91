"""The minimum of Huber's or the logistic loss on a linear model, under any added terms."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Mask,
    column_lengths,
    dense,
    gram,
    norm,
    norms,
)
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.exact.programme import TIGHT, Polyhedron
from descent_lab.core.exact.projection import mended
from descent_lab.core.exact.result import Exact
from descent_lab.core.problems.composite import with_terms
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.loss import SQUARED, Huber, Loss
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.problems.products import MAX_SIDE
from descent_lab.core.problems.proximal import FeasibleSet
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.references.newton import LEAST_CURVATURE, Quadratic, newton, positive_root
from descent_lab.core.references.reference import (
    Minima,
    NoMinimum,
    Reference,
    approximate_at,
    exact_at,
    rank_remarks,
)

_TIE = 1e-9
_WHOLLY = tr_lazy(
    "The classes are separable, so there is no minimum: f falls towards 0 for ever as x grows. "
    "Ridge gives it one."
)
_PARTLY = tr_lazy(
    "The classes are separable at least in part, so there is no minimum: some rows become ever "
    "more certain as x grows. Ridge gives it one."
)
_WITHIN = tr_lazy(
    "The classes are separable within the constraints, so there is no minimum. Ridge gives it one."
)
_UNEVEN, _MODERATE = 1e3, 1e100
_STALE = 0.02
"""While no row's curvature has changed by this share, the last Hessian serves as well."""
_CAUTIOUS = 0.1
_NARROWING = 4
"""How much Huber's threshold shrinks from one descent to the next."""
_FLAT = 1e-7
"""A curvature below this share of least squares' is worth looking into."""
_SURE = 10.0
"""Rows on the right side by more than these log odds may be on their way to certainty."""
_CERTAIN = 1e-100
"""A cross-entropy below this is as good as 0, though x may have far to go."""
_MULTIPLES = (0, 4, 5, 6.5, 8, 10, 13, 17)
_NOT_FOUND = tr_lazy("Newton's method could not find x*, as A is too large or too ill-conditioned.")
_NOT_UNIQUE = tr_lazy(
    "Too few rows lie within the threshold to fix x*, so the minimum may not be unique. "
    "A larger threshold settles it."
)

Watch = Callable[[Array, Array], None]
"""Is shown the residuals and the Hessian along the way, and may raise to end the descent."""


def reference(problem: Problem, smooth: Minima, progress: Progress) -> Reference:
    design, whole = required(problem.design), problem.composition
    exact, loss = required(design.system).exact, design.data.loss
    remarks = [*rank_remarks(exact)] if whole is None else []
    if loss.is_robust:
        path = _ThresholdPath(design.residuals, exact, progress, whole)
        x = path.x_for(loss.threshold)
        if whole is None and not path.is_pinned(loss):
            remarks.append(_NOT_UNIQUE)
    elif whole is None:
        x = _logistic_minimum(design.residuals, exact, _discriminant(design), progress)
    else:
        descents = _Descents(design.residuals, exact, progress, whole)
        # Both classes are present, so under a penalty even an intercept can't run off.
        if not whole.is_penalised and not smooth.reference((), progress) and smooth.is_separable:
            _refuse_within(descents.residuals, required(descents.feasible).region)
        x = descents.x_at(descents.minimum(loss, np.zeros(problem.size)))
    if x is None:
        raise NoMinimum(_NOT_FOUND)
    if not loss.is_robust and problem.objective.value(x) < 100 * _CERTAIN:
        return approximate_at(problem.objective, x, 1.0)
    return exact_at(problem.objective, x, (*remarks,), exact.row_space if whole is None else None)


def residuals_under(design: Design, progress: Progress) -> Callable[[Loss], Array]:
    """Return what gives a line's residuals at the minimum of a loss, each from the last."""
    system = required(design.system)
    exact = system.exact
    if exact.rank == len(system.b) or exact.residual_norm <= 1e-14 * norm(system.b):
        # A perfect fit's residuals are rounding, so those of a level line stand in.
        return lambda loss: system.b - np.median(system.b)
    path = _ThresholdPath(design.residuals, exact, progress, None)
    return lambda loss: path.residuals_at(loss.threshold)


class _Descents:
    """Newton's method on one sum, in unknowns z with x = Tz.

    It forms AᵀDA, which would square A's condition number, so T parts columns that are alike.
    """

    def __init__(
        self, residuals: Residuals, exact: Exact, progress: Progress, whole: Composition | None
    ) -> None:
        self._exact, self._progress, self._whole = exact, progress, whole
        self._covariance = Covariance.of(exact) if len(exact.x) <= MAX_SIDE else None
        self._turn = turn = self._better_unknowns()
        inputs = residuals.inputs if turn is None else np.asarray(residuals.inputs @ turn)
        self.residuals = replace(residuals, inputs=inputs, reduced=None)
        """The same sum as a function of z."""
        self._sizes: Any = abs(inputs)
        self._ridge = self._lasso = np.zeros(inputs.shape[1])
        self.feasible = whole.feasible if whole else None
        if whole:  # T leaves each unknown that a penalty acts on as it is
            self._ridge, self._lasso = whole.ridge * whole.penalised, whole.lasso * whole.penalised
        if self.feasible and turn is not None:
            self.feasible = FeasibleSet(self.feasible.constraints, len(turn), lambda z: z @ turn.T)

    def z_of(self, x: Array) -> Array:
        """Return the z that gives the same residuals as x, where there are no added terms."""
        if self._turn is None or (factor := self._exact.factor) is None:
            return x
        return np.linalg.solve(factor @ self._turn, factor @ x).astype(float)

    def x_at(self, z: Array | None) -> Array | None:
        """Return the x that gives the same residuals as z: the shortest, if any will do."""
        turn, exact, whole = self._turn, self._exact, self._whole
        if z is None:
            return None
        x = z if turn is None else turn @ z
        if whole is None and exact.row_space is not None and exact.shortest:
            return x @ exact.row_space.T @ exact.row_space
        if whole and whole.feasible and turn is not None:
            region = whole.feasible.region
            x = region.snapped(x, TIGHT * np.abs(turn) @ np.abs(z))
            return mended(region, x, self._lasso, region.is_equality)
        return x

    def minimum(self, loss: Loss, z: Array, watch: Watch | None = None) -> Array | None:
        """Return the z of the minimum to rounding, or None if it is out of reach."""
        if len(z) > MAX_SIDE:
            return None
        total = replace(self.residuals, loss=loss)
        objective = with_terms(total.objective(), self._ridge, self._lasso, self.feasible)
        last: list[Any] = []

        def model(z: Array, damping: float) -> Quadratic | None:
            residuals, inputs = total.with_slopes(z)
            damping = max(damping, LEAST_CURVATURE) if loss.is_robust else damping
            curvatures = np.maximum(loss.curvature(residuals), damping * loss.weights(residuals))
            if not last or (np.abs(curvatures - last[0]) > _STALE * curvatures).any():
                hessian = gram(total.hessian_root(residuals, inputs, damping))
                if not np.isfinite(hessian).all():
                    return None
                if watch:
                    watch(residuals, hessian)
                last[:] = curvatures, *positive_root(hessian + np.diag(self._ridge))
            added = self._ridge @ (z * z) / 2 + self._lasso @ np.abs(z)
            value = float(total.total(residuals) + added)
            errors = 4 * EPSILON * (self._sizes @ np.abs(z) + np.abs(total.b))
            pulls = total.counted(np.abs(loss.slope(residuals)) + curvatures * errors)
            rounding = pulls @ errors + 16 * EPSILON * value + _CERTAIN * (not loss.is_of_residuals)
            gradient = total.gradient_from(residuals, inputs) + self._ridge * z
            return Quadratic(value, gradient, last[1], last[2], rounding)

        # A wild first step costs little, unless it has to find its way among constraints.
        damping = _CAUTIOUS if loss.is_robust and objective.proximal else 0.0
        z, is_settled = newton(objective, z, self._progress, model, is_convex=True, damping=damping)
        return z if is_settled else None

    def least_curvature(self, hessian: Array) -> float:
        """Return the least share, along any direction, that H has of least squares' curvature."""
        if self._covariance is None:
            return 1.0
        root = self._covariance.root
        relative = hessian if self._turn is root else root.T @ hessian @ root
        return float(np.linalg.eigvalsh(relative)[0])

    def _better_unknowns(self) -> Array | None:
        whole, exact = self._whole, self._exact
        if _is_well_conditioned(exact):
            return None
        if whole is None:
            return self._covariance.root if self._covariance else None
        design = required(whole.smooth.design)
        a, column = design.columns, design.data.intercept_column()
        is_free = column is not None and not (whole.is_penalised and whole.penalised[column])
        if is_free and isinstance(a, np.ndarray):  # it takes up the means, and only it need move
            turn = np.eye(len(exact.x))
            turn[column] -= (1 - turn[column]) * a.mean(axis=0) / a[0, column]
            return turn
        if whole.is_penalised or exact.factor is None or exact.inverse_factor is None:
            return None
        # Each bound would become a row of its own, so this is kept for columns nearly dependent.
        is_sound = (norms(exact.factor.T) * norms(exact.inverse_factor)).max() < 1e4
        return None if is_sound else exact.inverse_factor


@np.errstate(all="ignore")
def _is_well_conditioned(exact: Exact) -> bool:
    """Say whether A has full rank, and columns of like length that are far from dependent."""
    if exact.factor is None or exact.inverse_factor is None:
        return False
    lengths = norms(exact.factor.T)
    inflations = lengths * norms(exact.inverse_factor)
    is_in_range = lengths.min() > 1 / _MODERATE and lengths.max() < _MODERATE
    return bool(is_in_range and max(inflations.max(), lengths.max() / lengths.min()) < _UNEVEN)


class _ThresholdPath(_Descents):
    """Follows x* from least squares down to a threshold.

    Newton's method crawls where few rows lie within the threshold, so that shrinks by stages.
    """

    def __init__(
        self, residuals: Residuals, exact: Exact, progress: Progress, whole: Composition | None
    ) -> None:
        super().__init__(residuals, exact, progress, whole)
        if whole:
            origin = np.zeros(len(exact.x))
            self._z = origin if (z := self.minimum(SQUARED, origin)) is None else z
        else:
            self._z = self.z_of(exact.x)
        self._ordinary = self.residuals.at(self._z)
        self._threshold = float(np.median(np.abs(self._ordinary))) * _NARROWING

    def x_for(self, threshold: float) -> Array | None:
        """Return x* for a threshold, or None if it can't be found."""
        if self._whole is None and threshold >= np.abs(self._ordinary).max():
            return self._exact.x
        while True:
            self._threshold = max(self._threshold / _NARROWING, threshold)
            found = self.minimum(Huber(self._threshold), self._z)
            self._z = self._z if found is None else found
            if self._threshold == threshold:
                return self.x_at(found)

    def residuals_at(self, threshold: float) -> Array:
        is_ordinary = self.x_for(threshold) is self._exact.x
        return self._ordinary if is_ordinary else self.residuals.at(self._z)

    def is_pinned(self, loss: Loss) -> bool:
        """Say whether the rows within the last threshold determine the minimum."""
        if loss.threshold >= np.abs(self._ordinary).max():
            return True
        total = replace(self.residuals, loss=loss)
        return self.least_curvature(gram(total.hessian_root(*total.with_slopes(self._z)))) > 1e-12


def _discriminant(design: Design) -> Array:
    """Return Fisher's discriminant, which least squares has found. It saves half the steps."""
    discriminant = required(design.system).exact.x.copy()
    if (column := design.data.intercept_column()) is not None:
        discriminant[column] -= 0.5 / dense(design.columns[:1])[0, column]
    return discriminant


def _logistic_minimum(
    odds: Residuals, exact: Exact, guess: Array, progress: Progress
) -> Array | None:
    """Return x*, or None if it can't be found. It sets out from a multiple of `guess`.

    `exact` is any least-squares solve with A. A row's residual is the log odds of its wrong class.
    """
    if exact.rank == 0:
        return np.zeros(len(guess))
    descents, flat_rows = _Descents(odds, exact, progress, None), list[Mask]()

    def watch(residuals: Array, hessian: Array) -> None:
        if residuals.max() < -_TIE * np.abs(residuals).max():  # every row is on its right side
            raise NoMinimum(_WHOLLY, is_separable=True)
        is_sure = residuals < -_SURE
        if is_sure.any() and descents.least_curvature(hessian) < _FLAT:
            flat_rows[:] = [is_sure]
            _refuse_partly(odds, is_sure, progress)

    start = descents.z_of(guess)
    values = odds.total(np.outer(_MULTIPLES, descents.residuals.at(start)))
    x = descents.x_at(descents.minimum(odds.loss, _MULTIPLES[values.argmin()] * start, watch))
    if not flat_rows or _is_stationary(odds, x):
        return x
    # A row that lies vastly far out hides the others' curvature, though at x* it does not count.
    rest = odds.on_rows(np.flatnonzero(~flat_rows[0]))
    with suppress(NoMinimum):
        x = _logistic_minimum(rest, solve(rest.inputs, rest.b, progress), 0 * guess, progress)
    return x if _is_stationary(odds, x) else None


def _is_stationary(odds: Residuals, x: Array | None) -> bool:
    """Say whether each component of the gradient is negligible beside the pulls that make it."""
    if x is None:
        return False
    residuals, inputs = odds.with_slopes(x)
    pulls = abs(inputs).T @ odds.counted(odds.loss.slope(residuals))
    return bool((np.abs(odds.gradient_from(residuals, inputs)) <= 1e-7 * pulls).all())


def _refuse_partly(odds: Residuals, is_sure: Mask, progress: Progress) -> None:
    """Raise `NoMinimum` if a direction makes some sure rows surer, and leaves all others be."""
    from scipy.linalg import null_space

    sure, rest = odds.on_rows(np.flatnonzero(is_sure)), odds.on_rows(np.flatnonzero(~is_sure))
    rows = dense(sure.weighted(sure.inputs))
    moves = rows / column_lengths(rows)
    if len(rest.b) and (held := Covariance.of(solve(rest.inputs, rest.b, progress))):
        if held.row_space is None or held.lengths is None:
            return
        is_free = np.isnan(held.deviations(rows))
        moves = rows[is_free] / held.lengths @ null_space(held.row_space)
    if moves.size and _can_fall(moves, Polyhedron.whole(moves.shape[1])):
        raise NoMinimum(_PARTLY, is_separable=True)


def _refuse_within(odds: Residuals, region: Polyhedron) -> None:
    """Raise `NoMinimum` if an endless direction of a region helps some rows, and harms none."""
    rows = dense(odds.weighted(odds.inputs))
    lengths = column_lengths(rows)
    if _can_fall(rows / lengths, region._replace(normals=region.normals / lengths)):
        raise NoMinimum(_WITHIN, is_separable=True)


def _can_fall(moves: Array, region: Polyhedron) -> bool:
    """Say whether an endless direction d of the region has moves·d ≤ 0, and not all 0."""
    from scipy.optimize import linprog

    moves, normals = (
        each / np.maximum(norms(each), 1e-300)[:, None] for each in (moves, region.normals)
    )
    rising = np.vstack([moves, normals, -normals[region.is_equality]])
    ends = np.column_stack([-1.0 * np.isinf(region.low), np.isinf(region.high)])
    best = linprog(moves.sum(axis=0), rising, np.zeros(len(rising)), bounds=ends.tolist())
    return bool(best.success and best.fun < -1e-6)
