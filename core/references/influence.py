"""Finds how much each row sways a fit, and how far its residuals are from normal."""

from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, squares
from descent_lab.core.exact.estimates import Covariance

_AT_ONCE = 10_000
_WHOLE = 1 - 1e-10
"""A row with this leverage is fitted exactly whatever its value, so its residual tells nothing."""


class Influence(NamedTuple):
    """Influence has a number for each fitted row, and NaN where that is undefined."""

    leverages: Array
    """The diagonal of the hat matrix: how much of its own value a row's prediction takes."""
    studentised: Array
    """The residuals, each divided by its own standard error."""
    cooks_distances: Array
    """How far x* would move without the row, measured by the covariance."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, rows: Matrix, covariance: Covariance, residuals: Array) -> Self:
        """Return the influence of weighted rows, whose residuals are in units of the noise."""
        starts = range(0, len(residuals), _AT_ONCE)
        blocks = (np.asarray(rows[start : start + _AT_ONCE] @ covariance.root) for start in starts)
        leverages = np.minimum(np.concatenate([squares(block) for block in blocks]), 1)
        rest = np.where(leverages < _WHOLE, 1 - leverages, np.nan)
        studentised = residuals / np.sqrt(rest)
        rank = covariance.root.shape[1]
        return cls(leverages, studentised, studentised**2 * leverages / (rank * rest))

    def normal_quantiles(self) -> Array:
        """Return where each studentised residual would lie, by its rank, were they normal."""
        from scipy.special import ndtri

        count = int(np.count_nonzero(~np.isnan(self.studentised)))
        ranks = np.argsort(np.argsort(self.studentised, kind="stable"))
        return np.where(ranks < count, ndtri((ranks + 0.5) / max(count, 1)), np.nan)
