"""Guesses whether the unknowns are samples of a signal or pixels of an image.

Neighbouring samples act on b in much the same way, so their columns of A are alike. In an image,
so are those that lie a whole line apart.
"""

import math
from statistics import median  # NumPy's imports its masked arrays, which would slow the launch
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.core.basics.arrays import Array, column_norms, dense
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem

FEWEST_SAMPLES = 20
_SHORTEST_LINE = 4
_PROBES = 9
_ALIKE = 0.8
"""Neighbours' columns differ by less than this share of what distant ones do."""
_LONG = 100
"""A true x of more values than this reads best as a curve, whatever A is."""
_MAX_ENTRIES = 2 * 10**7


class Layout(NamedTuple):
    is_signal: bool = False
    line: int | None = None
    """Where it is an image: how many successive unknowns make one line of it."""
    is_by_rows: bool = False
    """Whether such a line is a row, and not a column."""


_guessed = Memo[Observations, Layout](WeakKeyDictionary())


def layout_of(problem: Problem) -> Layout:
    """Return the layout that a true x was given in, or else the one that A suggests."""
    data, truth = problem.observations, problem.truth
    if data is None or data.adds_intercept or data.a.shape[1] != problem.size:
        return Layout()
    if truth and truth.shape:
        return Layout(True, truth.shape[truth.is_by_rows], truth.is_by_rows)
    guess = _guessed.get(data, lambda: _from_columns(data))
    return guess._replace(is_signal=True) if truth and problem.size > _LONG else guess


def line_of(problem: Problem) -> int | None:
    """Return the length of a line if x were drawn as an image, or None if it can't be."""
    side = math.isqrt(problem.size)
    is_square = side * side == problem.size and side >= _SHORTEST_LINE
    return layout_of(problem).line or (side if is_square else None)


def as_image(x: Array, line: int, is_by_rows: bool) -> Array:
    """Return x as rows of pixels, from the top down."""
    lines = x.reshape(-1, line)
    return lines if is_by_rows else lines.T


@np.errstate(all="ignore")
def _from_columns(data: Observations) -> Layout:
    size = data.a.shape[1]
    is_regression = data.has_intercept or data.predictor is not None or data.typed_model
    if is_regression or size < FEWEST_SAMPLES:
        return Layout()
    a: Any = data.a[:: 1 + data.a.size // _MAX_ENTRIES]
    probes = np.random.default_rng(0).integers(size // 4, size // 2, _PROBES)
    lengths = column_norms(a)
    cosines = np.abs((dense(a[:, probes]) / lengths[probes]).T @ a) / lengths

    def difference(lag: int) -> float:
        return float(median(1 - cosines[np.arange(_PROBES), probes + lag]))

    lines = [line for line in range(_SHORTEST_LINE, size // _SHORTEST_LINE + 1) if not size % line]
    lines = [
        line
        for line in lines
        if difference(line) < _ALIKE * min(map(difference, (line // 2, line - 2, line + 2)))
    ]
    if not difference(1) < _ALIKE * difference(size // 2 - 1) and not lines:
        return Layout()
    return Layout(True, min(lines, key=difference, default=None))
