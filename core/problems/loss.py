"""This module defines losses, which turn each row's residual into its share of the objective."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, setting

_EFFICIENT = 1.345
"""At this many standard deviations, Huber's loss keeps 95 % efficiency on normal noise."""
_NORMAL_MEDIAN = 0.6744897501960817
"""The median size of a standard normal variable."""
_TUNING_ROUNDS = 30


@dataclass(frozen=True)
class Loss:
    """A loss is a convex function ρ of each residual. This one is ½r², and others override it."""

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

    def tuned(self, residuals_under: Callable[["Loss"], Array]) -> Self:
        """Return the loss with what it left open decided, given the best fit's residuals."""
        return self


SQUARED = Loss()


@dataclass(frozen=True)
class Huber(Loss):
    """Huber's loss is ½r² up to the threshold δ, and δ(|r| − ½δ) beyond, so outliers pull less."""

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
    def tuned(self, residuals_under: Callable[[Loss], Array]) -> Self:
        if self.threshold:
            return self
        # Outliers inflate the spread about a least-squares fit, so it is taken about Huber's own.
        sizes = np.abs(residuals_under(SQUARED))
        # Where most points fit exactly, the spread would shrink for ever.
        least, threshold = 1e-6 * float(sizes.max()) or 1.0, 0.0
        for _ in range(_TUNING_ROUNDS):
            last = threshold
            threshold = max(_EFFICIENT * float(np.median(sizes)) / _NORMAL_MEDIAN, least)
            if abs(threshold - last) <= 1e-4 * threshold:
                break
            sizes = np.abs(residuals_under(type(self)(threshold)))
        return type(self)(float(f"{threshold:.3g}"))
