"""Finds the knots of a lasso's path, where a coefficient leaves zero or returns.

Between two knots x* is linear in λ (Efron, Hastie, Johnstone and Tibshirani, 2004), so the next
one follows from the signs alone. The active-set search then gives the signs beyond it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.penalised import PenalisedLeastSquares

_JUST_BELOW = 1 - 1e-6
_LEAST_SHARE = 1e-9
"""Knots are followed down to this share of the first."""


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
