"""This module says how well the data determines a curve's parameters, from its Jacobian at x*."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, norm, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import listed
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.exact.regression import Regression
from descent_lab.core.problems.curves.curve import Curve

_DEPENDENT = 1e-12
"""With unit columns, a singular value below this is taken for rounding error."""
_INVOLVED = 1e-6
_HUGE = 10
"""An error bar of so many times its parameter is withheld, unless the model is straight there."""
_ALIKE = 0.95


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """An uncertainty holds the linearised statistics of a curve's fit, and where they fail."""

    curve: Curve
    x: Array
    noise: float
    """The standard deviation of one residual, or NaN if no row is to spare."""
    covariance: Covariance
    rank: int
    is_pinned: Mask
    """Whether each parameter is held by a bound."""
    is_dependent: Mask
    """Whether others can make up for any change in it."""
    is_loose: Mask
    """Whether its error bar is wider than itself, and than the model is straight."""
    likeness: Array
    """From 0 to 1 for each pair: how nearly one can stand in for the other."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, curve: Curve, x: Array) -> Self:
        """Linearise a curve at its minimum."""
        residuals, jacobian = curve.linearised(x)
        gradient = np.nan_to_num(curve.gradient_from(residuals, jacobian))
        is_pinned = curve.pinned(x, gradient)
        jacobian = np.where(is_pinned | ~np.isfinite(jacobian).all(axis=0), 0, jacobian)
        lengths = norms(jacobian.T)
        lengths[lengths < 1e-150] = 1
        _, values, rows = np.linalg.svd(jacobian / lengths, full_matrices=False)
        values, rows = values[values > _DEPENDENT], rows[values > _DEPENDENT]
        covariance = Covariance((rows / lengths).T / values, lengths, rows, _INVOLVED)
        noise = _noise(curve, residuals, len(values))
        null = np.eye(len(x)) - rows.T @ rows
        is_dependent = np.isnan(covariance.deviations(np.eye(len(x)))) & ~is_pinned
        # Where f only levels off, as for an exponential through a line, the next step is vast.
        step = np.abs(covariance.root @ (gradient @ covariance.root))
        is_vast = step * lengths > 0.1 * norm(curve.scaled(curve.b))
        is_dependent |= is_vast & (step > 0.1 * np.abs(x))
        is_loose = _loose(curve, x, covariance.root, noise) & ~is_dependent
        likeness = np.maximum(np.abs(_correlations(covariance.root)), np.abs(null) > _INVOLVED)
        return cls(
            curve, x, noise, covariance, len(values), is_pinned, is_dependent, is_loose, likeness
        )

    @cached_property
    def standard_errors(self) -> Array:
        """Return each parameter's standard error, or NaN where the data gives it none."""
        errors = self.noise * self.covariance.deviations(np.eye(len(self.x)))
        is_huge = self.is_loose & (errors > _HUGE * np.abs(self.x))
        return np.where(is_huge | self.is_dependent, np.nan, errors)

    @cached_property
    @np.errstate(all="ignore")
    def regression(self) -> Regression:
        """Return the statistics in a linear fit's form. There is no F test for a curve."""
        curve, rows = self.curve, len(self.curve.b)
        freedom = rows - self.rank
        weights = curve.scaled(np.ones(rows))
        mean = np.average(curve.b, weights=(weights / weights.max()) ** 2)
        total = np.float64(norm(curve.scaled(curve.b - mean)) or math.nan)
        unexplained = (norm(curve.residuals(self.x)) / total) ** 2
        return Regression(
            r_squared=float(1 - unexplained),
            adjusted_r_squared=float(1 - unexplained * (rows - 1) / (freedom or math.nan)),
            r_squared_about="mean",
            residual_standard_error=self.noise,
            f=math.nan,
            degrees_of_freedom=freedom,
            x=self.x,
            covariance=self.covariance,
            noise=self.noise,
            is_withheld=np.isnan(self.standard_errors),
        )

    def remarks(self) -> Iterator[Words]:
        """Yield a sentence on each parameter, or set of them, that the data does not determine."""
        names = self.curve.model.names
        for group in self._groups(self.is_dependent):
            yield undetermined([names[j] for j in group])
        for group in self._groups(self.is_loose):
            is_withheld = np.isnan(self.standard_errors[group]).any()
            if is_withheld:
                yield undetermined([names[j] for j in group])
            elif len(group) > 1 or (self.standard_errors > 2 * np.abs(self.x))[group[0]]:
                yield _barely([names[j] for j in group])
        for j in np.flatnonzero(self.is_pinned):
            yield tr_lazy("{name} is at its bound, so it has no error bar.", name=names[j])
        if len(self.curve.b) <= self.rank:
            yield tr_lazy("There are no more rows than parameters, so the noise is unknown.")

    def _groups(self, is_flagged: Mask) -> list[list[int]]:
        """Gather the flagged parameters that can stand in for each other."""
        is_linked = (self.likeness > _ALIKE) & is_flagged & is_flagged[:, None]
        reach = np.linalg.matrix_power(is_linked | np.diag(is_flagged), len(self.x))
        groups = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in reach[is_flagged])
        return [list(group) for group in groups]


def _noise(curve: Curve, residuals: Array, rank: int) -> float:
    """Return Huber's estimate for a robust loss, which for squares is √(Σr²/(m − n))."""
    rows, curvatures = len(residuals), curve.loss.curvature(residuals)
    if rows <= rank or not curvatures.any():
        return math.nan
    correction = 1 + rank / rows * curvatures.var() / curvatures.mean() ** 2
    pull = norm(curve.loss.slope(residuals)) / math.sqrt(rows - rank)
    return float(correction * pull / curvatures.mean())


def _loose(curve: Curve, x: Array, root: Array, noise: float) -> Mask:
    """Walk each wide error bar to its ends, and see whether the curve moves as little as it says.

    Width alone proves nothing, since a parameter may be well determined to be near zero.
    """
    noise = max(np.nan_to_num(noise), 1e6 * EPSILON * norm(curve.scaled(curve.b)))
    spreads, residuals = norms(root), curve.residuals(x)
    is_loose = noise * spreads > np.abs(x)
    for j in np.flatnonzero(is_loose):
        move = noise * root @ (root[j] / spreads[j])
        shifts = norms(curve.residuals(np.array([x - move, x + move])) - residuals) / noise
        is_loose[j] = not (np.abs(shifts - 1) < 0.9).all()
    # The curve's bend may be another parameter's doing, where this one is plainly small.
    is_small = noise * spreads * curve.leverage(x) < 0.1 * norm(curve.scaled(curve.b))
    is_small &= np.isin(np.arange(len(x)), curve.model.linear)
    return is_loose & ~is_small


def _correlations(root: Array) -> Array:
    units = root / np.maximum(norms(root), 1e-300)[:, None]
    return np.clip(units @ units.T, -1, 1)


def undetermined(names: Sequence[str]) -> Words:
    """Say that the data leaves a parameter free, or a set of them that make up for each other."""
    if len(names) == 1:
        return tr_lazy(
            "The data can't determine {name}: other values fit as well. Hold it fixed, or drop it.",
            name=names[0],
        )
    return tr_lazy(
        "The data can't tell {names} apart: a change in one is made up by the rest. "
        "Hold one fixed, or simplify the model.",
        names=listed(names),
    )


def _barely(names: Sequence[str]) -> Words:
    if len(names) == 1:
        return tr_lazy(
            "The data can't determine {name} well, so its error bar is only rough.", name=names[0]
        )
    return tr_lazy(
        "The data can't tell {names} apart well, so their error bars are only rough.",
        names=listed(names),
    )
