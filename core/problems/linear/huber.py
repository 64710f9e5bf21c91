"""This module fits a linear model under Huber's loss, which outliers can't pull far."""

from dataclasses import replace
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number, tex
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.design import LinearFit
from descent_lab.core.problems.residuals import RowSum
from descent_lab.core.references.losses import (
    Coordinates,
    least_curvature,
    minimum_from,
)
from descent_lab.core.problems.linear.row_sum_problem import RowSumProblem
from descent_lab.core.problems.loss import Huber, Loss

_NARROWING = 4
"""How much the threshold shrinks from one search to the next."""
_NOT_UNIQUE = tr_lazy(
    "Too few rows lie within the threshold to fix x*, so the minimum may not be unique. "
    "A larger threshold settles it."
)


class HuberRegression(RowSumProblem):
    """Huber regression is least squares for small residuals, and least distances for the rest."""

    def __init__(self, fit: LinearFit, loss: Loss, progress: Progress) -> None:
        system, ones = fit.system, np.ones(len(fit.data.b))
        total = RowSum(system.a, ones, system.b, ones, loss)
        path = _ThresholdPath(total, fit, progress)
        self._loss = loss = loss.tuned(path.residuals_under)
        moved = fit.moved_to(path.minimum(loss.threshold))
        moved.data, moved.is_ordinary = replace(fit.data, loss=loss), False
        self._is_pinned = path.is_pinned()
        residual, gradient = r"a_i^\top x - b_i", r"A^\top \operatorname{clip}(Ax^{(k)} - b, ±δ)"
        if fit.data.scales is not None:
            residual = rf"\sqrt{{w_i}}({residual})"
            gradient = r"A^\top \sqrt{W} \operatorname{clip}(\sqrt{W}(Ax^{(k)} - b), ±δ)"
        text = rf"\sum_i H_{{{tex(loss.threshold, 3)}}}({residual})"
        super().__init__(moved, replace(total, loss=loss), text)
        self.gradient_text = gradient
        self.facts += (f"δ = {number(loss.threshold, 4)}",)

    @override
    def summary(self) -> dict[str, Any]:
        return super().summary() | {"threshold": self._loss.threshold}

    @override
    def _remarks(self) -> tuple[Words, ...]:
        return () if self._is_pinned else (_NOT_UNIQUE,)


class _ThresholdPath:
    """The path follows x* from least squares down to a threshold.

    Newton's method crawls where few rows lie within the threshold, so that shrinks by stages.
    """

    def __init__(self, total: RowSum, fit: LinearFit, progress: Progress) -> None:
        self._exact, self._progress = fit.system.exact, progress
        self._coordinates = Coordinates(total, self._exact)
        self._z: Array = self._coordinates.of(self._exact.x)
        self._ordinary = total.residuals(self._exact.x)
        self._threshold = float(np.median(np.abs(self._ordinary))) * _NARROWING
        self._total = self._coordinates.total

    def minimum(self, threshold: float) -> Array:
        """Return x* for a threshold, or NaN if it can't be found."""
        if threshold >= np.abs(self._ordinary).max() or self._exact.rank == 0:
            self._total = replace(self._total, loss=Huber(np.inf))
            return self._exact.x
        while True:
            self._threshold = max(self._threshold / _NARROWING, threshold)
            self._total = replace(self._total, loss=Huber(self._threshold))
            found = minimum_from(self._total, self._z, self._progress)
            self._z = self._z if found is None else found
            if self._threshold == threshold:
                return self._exact.x * np.nan if found is None else self._coordinates.x_at(found)

    def residuals_under(self, loss: Loss) -> Array:
        """Return the residuals at the minimum of a loss."""
        if not loss.is_robust or self.minimum(loss.threshold) is self._exact.x:
            return self._ordinary
        return self._total.residuals(self._z)

    def is_pinned(self) -> bool:
        """Say whether the rows within the last threshold determine the minimum."""
        if (whitening := self._coordinates.whitening) is None:
            return True
        hessian = self._total.hessian_from(self._total.residuals(self._z))
        return least_curvature(hessian, whitening) > 1e-12
