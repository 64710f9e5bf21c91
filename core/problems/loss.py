"""Losses, which turn each row's residual into its share of the objective."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.settings import Number, setting

_CERTAIN = 600
_NEAR = 3e-4
"""Within this distance, three terms of Taylor's series beat a difference of values."""


@dataclass(frozen=True)
class Loss:
    """A loss is a convex function ρ of each residual. This one is ½r², and others override it."""

    name: ClassVar[str] = "squared"
    title: ClassVar[Words] = tr_lazy("squared")
    is_of_residuals: ClassVar[bool] = True
    """Whether it measures a model's distance from b, and so suits a model of any kind."""
    greatest_curvature: ClassVar[float] = 1.0
    threshold = math.inf
    """The residual beyond which a robust loss is linear."""

    @property
    def is_robust(self) -> bool:
        """Say whether it lets large residuals pull less than their squares would."""
        return self.threshold < math.inf

    def value(self, residuals: Array) -> Array:
        """Return ρ(r) for each residual."""
        return 0.5 * residuals * residuals

    def slope(self, residuals: Array) -> Array:
        """Return ρ′(r), which is the pull of each row."""
        return residuals

    def curvature(self, residuals: Array) -> Array:
        """Return ρ″(r), which lies between 0 and 1."""
        return np.ones_like(residuals)

    def weights(self, residuals: Array) -> Array:
        """Return ρ′(r)/r: the weights with which least squares would pull just as hard."""
        return np.ones_like(residuals)

    def excess(self, residuals: Array, moves: Array) -> Array:
        """Return how far ρ(r + d) lies above the tangent at r, without cancellation."""
        return 0.5 * moves * moves


SQUARED = Loss()


@dataclass(frozen=True)
class Huber(Loss):
    """Huber's loss is ½r² up to the threshold δ, and δ(|r| − ½δ) beyond, so outliers pull less."""

    name = "huber"
    title = tr_lazy("Huber")

    threshold: float = setting(
        Number(
            tr_lazy("threshold δ"),
            tr_lazy(
                "Huber's loss is linear for residuals beyond δ. "
                "0 takes 1.345 robust standard deviations of the residuals."
            ),
            0,
            logarithmic=True,
        ),
        0.0,
    )

    @override
    def value(self, residuals: Array) -> Array:
        pulls = self.slope(residuals)
        return pulls * (residuals - 0.5 * pulls)

    @override
    def slope(self, residuals: Array) -> Array:
        return np.clip(residuals, -self.threshold, self.threshold)

    @override
    def curvature(self, residuals: Array) -> Array:
        return (np.abs(residuals) <= self.threshold).astype(float)

    @override
    def weights(self, residuals: Array) -> Array:
        return self.threshold / np.maximum(np.abs(residuals), self.threshold)

    @override
    def excess(self, residuals: Array, moves: Array) -> Array:
        pulls = self.slope(residuals)
        reach = moves + (residuals - pulls)
        changes = np.clip(reach, -self.threshold - pulls, self.threshold - pulls)
        return np.asarray(changes * (reach - 0.5 * changes))


@dataclass(frozen=True)
class Logistic(Loss):
    """The logistic loss is ln(1 + eʳ), where r is the log odds of a row's wrong class."""

    name = "logistic"
    title = tr_lazy("logistic")
    is_of_residuals = False
    greatest_curvature = 0.25

    @override
    def value(self, residuals: Array) -> Array:
        return np.maximum(residuals, 0) + np.log1p(_longer_odds(residuals))

    @override
    def slope(self, residuals: Array) -> Array:
        odds = _longer_odds(residuals)
        return np.asarray(np.where(residuals < 0, odds, 1) / (1 + odds))

    @override
    def curvature(self, residuals: Array) -> Array:
        odds = _longer_odds(residuals)
        return np.asarray(odds / ((1 + odds) * (1 + odds)))

    @override
    def weights(self, residuals: Array) -> Array:
        # A row that is sure pulls on nothing, but should still resist a leap to its wrong side.
        sizes = np.maximum(np.abs(residuals), 1)
        return np.asarray((self.slope(residuals) + 1 / sizes) / sizes)

    @override
    def excess(self, residuals: Array, moves: Array) -> Array:
        far = self.value(residuals + moves) - self.value(residuals) - self.slope(residuals) * moves
        third = (1 - 2 * self.slope(residuals)) / 3
        small = np.clip(moves, -_NEAR, _NEAR)
        near = 0.5 * self.curvature(residuals) * small * small * (1 + third * small)
        return np.where(small == moves, near, far)


def _longer_odds(log_odds: Array) -> Array:
    """Return e^−|r|, or 0 before it nears underflow, where a Hessian's digits would be noise."""
    sizes = np.abs(log_odds)
    return np.where(sizes > _CERTAIN, 0, np.exp(-sizes))


@np.errstate(over="ignore")
def sigmoid(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
