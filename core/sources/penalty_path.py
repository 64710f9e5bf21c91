"""Follows x* as one penalty's λ changes, and scores each λ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, Matrix, dense, norms, squares
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.penalised import Centred, Knot, PenalisedLeastSquares, gcv, knots
from descent_lab.core.exact.result import Reduced
from descent_lab.core.problems.composite import Composite
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.references.finding import find

_MANY_POINTS, _FEW_POINTS = 161, 41
_MAX_KNOTS = 150
_FEW_UNKNOWNS = 100
"""With more coefficients than this at once, the knots are too close to tell apart."""
_FOLDS, _FOLDS_WHEN_LARGE, _LARGE = 10, 5, 10**6


class Scores(NamedTuple):
    """Scores judge each λ on a least-squares problem."""

    residual_norms: Array
    gcv: Array
    corner: float | None
    """The λ of the L-curve's corner, which is known for ridge alone."""


class Validation(NamedTuple):
    """A validation has the mean squared error on rows that were left out, for each λ."""

    errors: Array
    standard_errors: Array
    folds: int


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """A penalty path holds x* for many values of one λ, with the other held."""

    terms: Composition
    key: str
    """Which λ changes: "ridge" or "lasso"."""
    strengths: Array
    """In increasing order."""
    solutions: Array
    knots: tuple[Knot, ...] = ()
    scores: Scores | None = None

    @property
    def sizes(self) -> Array:
        """Return ‖x‖₁ for the lasso or ‖x‖ for ridge, of each solution, without an intercept."""
        counted = self.terms.penalised * self.solutions
        return np.asarray(np.abs(counted).sum(axis=1)) if self.key == "lasso" else norms(counted)

    def least(self, scores: Array) -> float | None:
        """Return the λ with the least score, if any has one."""
        return float(self.strengths[np.nanargmin(scores)]) if np.isfinite(scores).any() else None


@np.errstate(all="ignore")
def strength_range(smooth: Problem, key: str) -> tuple[float, float]:
    """Return a λ that does little and one that leaves little, for "ridge" or "lasso".

    It solves nothing large, since sliders ask for it.
    """
    start, solver = smooth.default_start(0), smooth.design and smooth.design.penalised_solver
    if key == "lasso":
        slopes = Composition(smooth).penalised * smooth.objective.gradient(np.zeros(smooth.size))
        greatest = solver.greatest_lasso if solver else float(np.abs(slopes).max())
        if not 0 < greatest < np.inf:
            greatest = smooth.scale(start, None).gradient
        return 1e-4 * greatest, 1.2 * greatest
    greatest = smooth.scale(start, None).curvature
    least = smooth.curvatures[0] if smooth.curvatures else 0.0
    return max(least / 1000, 1e-16 * greatest) if least else 1e-8 * greatest, 100 * greatest


def with_strength(terms: Composition, key: str, strength: float) -> Composition:
    return terms._replace(ridge=strength) if key == "ridge" else terms._replace(lasso=strength)


def has_scores(terms: Composition) -> bool:
    """Say whether it is least squares with no constraints, so that each λ can be scored."""
    return _solver(terms) is not None


@np.errstate(all="ignore")
def penalty_path(terms: Composition, key: str, progress: Progress) -> PenaltyPath:
    """Find x* for each λ from one that does little to one that leaves little."""
    solver, found = _solver(terms), tuple[Knot, ...]()
    low, high = strength_range(terms.smooth, key)
    if solver is None:
        strengths = np.geomspace(low, high, _FEW_POINTS)
        minima = [_minimum(each, progress) for each in _along(terms, key, strengths, progress)]
        return PenaltyPath(terms, key, strengths, np.array(minima[::-1]))
    is_small = min(solver.a.shape) <= _FEW_UNKNOWNS
    spectrum = solver.spectrum if key == "ridge" else None
    is_spectral = spectrum and not terms.lasso
    if spectrum:
        low, high = spectrum.ends
    elif key == "lasso" and is_small:
        found = tuple(islice(knots(solver, terms.ridge, progress), _MAX_KNOTS))
        low = min(high / 1000, found[-1].strength / 3) if found else low
        low = max(low, found[-1].strength) if len(found) == _MAX_KNOTS else low
    grid = np.geomspace(low, high, _MANY_POINTS if is_small or is_spectral else _FEW_POINTS)
    marks = [spectrum.by_gcv()] if spectrum else [knot.strength for knot in found]
    strengths = np.union1d(grid, marks)
    solutions = _solutions(solver, terms, key, strengths, progress)
    matrix, target, offset = solver.reduced
    residual_squares = squares(np.asarray(matrix @ solutions.T).T - target) + 2 * offset
    if spectrum and is_spectral:
        freedom, corner = spectrum.freedom(strengths), spectrum.by_l_curve()
    else:
        along = zip(_along(terms, key, strengths, progress), solutions[::-1], strict=True)
        freedom, corner = np.array([_freedom(solver, *each) for each in along])[::-1], None
    scores = Scores(residual_squares**0.5, gcv(residual_squares, freedom, len(solver.b)), corner)
    return PenaltyPath(terms, key, strengths, solutions, found, scores)


@np.errstate(all="ignore")
def cross_validate(path: PenaltyPath, progress: Progress) -> Validation:
    """Leave out each fold of the rows in turn, and predict it from the rest."""
    solver = _solver(path.terms)
    assert solver
    (rows, columns), errors = solver.a.shape, []
    folds = min(rows, _FOLDS if rows * columns < _LARGE else _FOLDS_WHEN_LARGE)
    fold_of_row = np.random.default_rng(0).permutation(rows) % folds
    for fold in range(folds):
        activity, is_left_out = tr("Cross-validating"), fold_of_row == fold

        def report(_: str, __: float | None) -> None:
            progress(activity, fold / folds)  # noqa: B023 (it is used within the fold)

        # f is a sum over the rows, so fewer rows need less penalty for the same balance.
        share = 1 - is_left_out.mean()
        terms = path.terms._replace(ridge=share * path.terms.ridge, lasso=share * path.terms.lasso)
        rest = _on_rows(solver, ~is_left_out)
        solutions = _solutions(rest, terms, path.key, share * path.strengths, report)
        misses = np.asarray(solver.a[is_left_out] @ solutions.T).T - solver.b[is_left_out]
        errors.append(squares(misses) / is_left_out.sum())
    mean = np.average(errors, axis=0, weights=np.bincount(fold_of_row))
    return Validation(mean, np.std(errors, axis=0, ddof=1) / folds**0.5, folds)


def _solver(terms: Composition) -> PenalisedLeastSquares | None:
    design = terms.smooth.design
    return design.penalised_solver if design and not terms.feasible else None


def _along(
    terms: Composition, key: str, strengths: Array, progress: Progress
) -> Iterator[Composition]:
    """Yield the terms for each λ, the greatest first, since sparse answers are soonest found."""
    for done, strength in enumerate(strengths[::-1].tolist()):
        progress(tr("Following x* as λ changes"), done / len(strengths))
        yield with_strength(terms, key, strength)


def _minimum(terms: Composition, progress: Progress) -> Array:
    reference = find(Composite(terms)).reference((), progress)
    return reference.x if reference else np.full(terms.smooth.size, np.nan)


def _solutions(
    solver: PenalisedLeastSquares,
    terms: Composition,
    key: str,
    strengths: Array,
    progress: Progress,
) -> Array:
    if key == "ridge" and not terms.lasso and solver.spectrum:
        return solver.spectrum.solutions(strengths)
    solutions = [np.zeros(len(solver.penalised))]
    for each in _along(terms, key, strengths, progress):
        if each.lasso:
            x = solver.lasso(each.lasso, each.ridge).minimise(solutions[-1], progress).x
        else:
            x = solver.solve(each.ridge, 0.0, progress)[0]
        solutions.append(x)
    return np.array(solutions[:0:-1])


def _freedom(solver: PenalisedLeastSquares, terms: Composition, x: Array) -> float:
    """Return the degrees of freedom, which for a lasso count what is not zero (Zou, 2007)."""
    chosen = solver.support(x)
    if not terms.ridge or not solver.penalised[chosen].any():
        return len(chosen)
    if solver.spectrum is None:
        return np.nan
    matrix, target, _ = solver.reduced
    centred = Centred.of(cast(Matrix, matrix[:, chosen]), target, solver.penalised[chosen])
    curvatures = np.linalg.svd(centred.matrix, compute_uv=False) ** 2
    return float((curvatures / (curvatures + terms.ridge)).sum()) + len(centred.level)


def _on_rows(solver: PenalisedLeastSquares, rows: Mask) -> PenalisedLeastSquares:
    a, b = solver.a[rows], solver.b[rows]
    reduced = Reduced(a, b, 0.0)
    if solver.reduced.matrix.shape != solver.a.shape:  # the whole was worth reducing
        triangle = np.asarray(np.linalg.qr(np.column_stack([dense(a), b]), mode="r"))
        reduced = Reduced(triangle[:, :-1], triangle[:, -1], 0.0)
    return PenalisedLeastSquares(a, b, reduced, solver.penalised)
