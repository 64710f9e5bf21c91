"""This module chooses where runs start when the user gives no values."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.problems.curves.search import thinned

_MISS = 0.5
"""The share of the data's spread by which the first curve misses, at most."""


@np.errstate(all="ignore")
def rough_guess(curve: Curve, best: Array) -> Array:
    """Return round numbers whose curve plainly misses the data, as a guess by eye would.

    They are the best fit with each parameter moved off, alternately down and up, so that there is
    something to watch and the runs still begin in the right basin.
    """
    curve = thinned(curve)
    signs, residuals = np.resize([-1.0, 1.0], len(best)), curve.residuals(best)
    miss = _MISS * (norm(curve.scaled(curve.b - curve.b.mean())) or norm(curve.scaled(curve.b)))
    moves = reach(curve, best) * signs * np.where(best < 0, -1, 1)
    for _ in range(20):
        guess = np.array([_rounded(x + move, move) for x, move in zip(best, moves, strict=True)])
        if norm(curve.residuals(guess) - residuals) <= 1.5 * miss:
            return guess
        moves *= 0.6
    return best


@np.errstate(all="ignore")
def reach(curve: Curve, x: Array) -> Array:
    """Return for each parameter a change that plainly moves the curve, and is above zero."""
    spread = norm(curve.scaled(curve.b - curve.b.mean())) or norm(curve.scaled(curve.b)) or 1.0
    visible = _MISS * spread / curve.leverage(x) / math.sqrt(len(x))
    # One that scales nothing but its own term may cross zero. Any other keeps its sign.
    most = np.where(x == 0, 1.0, 0.5 * np.abs(x))
    linear = curve.model.linear
    most[linear] = np.maximum(most[linear], np.nan_to_num(0.3 * visible[linear], posinf=0))
    return np.where(visible > 0, np.minimum(visible, most), most)


def _rounded(value: float, move: float) -> float:
    return round(float(value), -math.floor(math.log10(max(abs(move), 1e-300) / 1.5)))
