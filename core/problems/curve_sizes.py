"""This module chooses where runs start when the user gives no values."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.references.curves.search import thinned

_MISS = 0.5
"""The share of the data's spread by which the first curve should miss."""


@np.errstate(all="ignore")
def rough_guess(curve: Curve, best: Array) -> Array:
    """Return round numbers whose curve plainly misses the data, as a guess by eye would.

    They are the best fit with each parameter moved off, so that there is something to watch and
    the runs still begin in the right basin.
    """
    curve = thinned(curve)
    residuals, most = curve.residuals(best), 1.5 * _MISS * _spread(curve)
    ways = np.array([np.resize(signs, len(best)) for signs in ((-1, 1), (1, -1), (-1,), (1,))])
    moves = visible_changes(curve, best) * ways * np.where(best < 0, -1, 1)
    for _ in range(20):
        guesses = np.vectorize(_rounded)(best + moves, moves)
        misses = norms(curve.residuals(guesses) - residuals)
        if (misses <= most).any():
            guess: Array = guesses[np.where(misses <= most, misses, -1).argmax()]
            return guess
        moves *= 0.6
    return best


@np.errstate(all="ignore")
def visible_changes(curve: Curve, x: Array) -> Array:
    """Return for each parameter a change that plainly moves the curve, and is above zero."""
    visible = _MISS * _spread(curve) / curve.leverage(x) / math.sqrt(len(x))
    # One that scales nothing but its own term may cross zero. Any other keeps its sign.
    most = np.where(x == 0, 1.0, 0.5 * np.abs(x))
    linear = curve.model.linear
    most[linear] = np.maximum(most[linear], np.nan_to_num(0.3 * visible[linear], posinf=0))
    return np.where(visible > 0, np.minimum(visible, most), most)


def _spread(curve: Curve) -> float:
    return norm(curve.scaled(curve.b - curve.b.mean())) or norm(curve.scaled(curve.b)) or 1.0


def _rounded(value: float, move: float) -> float:
    return round(float(value), -math.floor(math.log10(max(abs(move), 1e-300) / 1.5)))
