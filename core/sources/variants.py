"""Gives each student other numbers of the same difficulty.

Marks depend on their being the same on every system, for good. So chance comes from a hash, and
the only arithmetic is IEEE's own, one operation at a time: no BLAS, no libm, no NumPy generator.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, column_peaks
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.observations import Observations


def lots(number: str, purpose: str, count: int) -> Array:
    """Return numbers from −1 to 1, each so short in binary that whole data stays exact."""
    digest = hashlib.shake_256(f"{purpose}:{number}".encode()).digest(2 * count)
    return np.asarray(np.frombuffer(digest, ">i2") / 32768, float)


def nudged(values: Sequence[float], number: str, purpose: str) -> tuple[float, ...]:
    """Move each value by up to a quarter of itself, to one that is short enough to copy by hand."""
    widest = max(map(abs, values), default=0.0) or 1.0
    moved = []
    for value, lot in zip(values, lots(number, purpose, len(values)).tolist(), strict=True):
        size = abs(value) or widest
        moved.append(round(value + lot * size / 4, 2 - int(f"{size:e}".partition("e")[2])))
    return tuple(moved)


def varied(
    data: Observations, number: str, *, has_classes: bool, has_model: bool, is_system: bool
) -> Observations:
    """Return one student's observations. Intercepts, powers, categories and zeros stay so."""
    data = replace(data, is_varied=True)
    if data.predictor is not None:
        predictor = data.predictor * (_shrinkage(number, 1) if has_classes else 1)
        powers = np.vander(predictor, data.degree + 1, increasing=True)  # products, and not `pow`
        a = np.asfortranarray(powers[:, 0 if data.adds_intercept else 1 :])
        data = replace(data, a=a, predictor=predictor)
    if has_classes:
        is_measured = _has_many_values(data.a)
        if not is_measured.any():
            raise InputError(tr("Classes and categories alone leave no numbers to vary."))
        scales = np.where(is_measured, _shrinkage(number, len(is_measured)), 1)
        return data if data.predictor is not None else replace(data, a=_scaled(data.a, scales))
    if has_model:  # it may have no unknown that could take up a scale or a shift
        reach = np.minimum(np.ptp(data.b) / 16, np.abs(data.b) / 8)
        return replace(data, b=data.b + reach * lots(number, "noise", len(data.b)))
    scales = _shrinkage(number, data.a.shape[1])
    if is_system:
        data = replace(data, a=_scaled(data.a, scales, scales))
    elif data.predictor is None and not (data.has_intercept or data.is_complex):
        data = replace(data, a=_scaled(data.a, np.where(_has_many_values(data.a), scales, 1)))
    return replace(data, b=data.b * (1 + lots(number, "b", 1) / 4) + _shift(data, number))


def _shrinkage(number: str, count: int) -> Array:
    """Return factors from 7/8 to 1. No curvature grows, so a rate that was safe stays safe."""
    return (15 + lots(number, "columns", count)) / 16


def _entries(a: Any) -> tuple[Any, Any]:
    """Return the row and the column of each number that a sparse matrix stores."""
    return np.repeat(np.arange(a.shape[0]), np.diff(a.indptr)), a.indices


def _has_many_values(a: Matrix) -> Any:
    """Tell the columns that hold more than one size besides zero, unlike a constant or a level."""
    peaks = column_peaks(a)
    if isinstance(a, np.ndarray):
        return ((a != 0) & (np.abs(a) != peaks)).any(axis=0)
    is_other = (a.data != 0) & (np.abs(a.data) != peaks[a.indices])
    return np.bincount(a.indices, is_other, len(peaks)) > 0


def _scaled(a: Matrix, columns: Array, rows: Array | None = None) -> Matrix:
    if isinstance(a, np.ndarray):
        return a * (columns if rows is None else np.outer(rows, columns))
    down, across = _entries(a)
    scaled = a.copy()
    scaled.data = a.data * (columns[across] * (1 if rows is None else rows[down]))
    return scaled


def _shift(data: Observations, number: str) -> Array:
    """Return Aδ for a modest δ. Added to b, it moves x* and leaves the residual as it is."""
    a, (height, width) = data.a, data.a.shape
    reach = float(np.ptp(data.b) or np.abs(data.b).max() or 1) / (4 * math.sqrt(width))
    units = math.frexp(reach)[1] - np.frexp(column_peaks(a))[1]
    moves = np.ldexp(lots(number, "x", width), units)
    if not isinstance(a, np.ndarray):
        down, across = _entries(a)
        return np.asarray(np.bincount(down, a.data * moves[across], height), float)
    shift = np.zeros(height)
    for column, move in zip(a.T, moves, strict=True):
        shift += column * move
    return shift
