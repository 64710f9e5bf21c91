"""This module finds the centres to report a fit about, where its plain coefficients cancel."""

import math

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.exact.column_offsets import constant_weights
from descent_lab.core.problems.observations import Observations

_DISTANT = 1e4
"""A column whose values are this many times its range costs the intercept digits."""
_FIT_TOLERANCE = 2.5e-7
"""Coefficients reproduce a fit if they give its residual norm to this accuracy."""


def centres_for(data: Observations, x: Array, residual_norm: float) -> Array | None:
    """Return the centres to report a fit about, or None if its plain coefficients `x` will do."""
    with np.errstate(all="ignore"):
        misfit = abs(norm(data.weighted(data.b - data.a @ x)) - residual_norm)
    rounding = 1e-9 * norm(data.weighted(data.b - data.b.mean()))
    rounding += 100 * EPSILON * norm(data.weighted(data.b))
    return None if misfit <= _FIT_TOLERANCE * residual_norm + rounding else round_centres(data)


def round_centres(data: Observations) -> Array | None:
    """Return each term's centre, 0 where it needs none, or None if centring can't help at all."""
    a = data.a
    if data.typed_model:  # its parameters mean what the user wrote
        return None
    if not isinstance(a, np.ndarray) or len(a) < a.shape[1] or constant_weights(a) is None:
        return None
    if data.predictor is not None and data.adds_intercept:
        found = np.full(a.shape[1], _round_middle(data.predictor))
        found[0] = 0
    else:
        found = distant_centres(a)
    return found if found.any() else None


def centred_names(data: Observations, centres: Array) -> tuple[str, ...]:
    """Name the terms of a fit about `centres`, such as (year − 2007)²."""
    names = []
    for name, centre in zip(data.names, centres, strict=True):
        if centre:
            base = name if data.predictor is None else data.predictor_name
            sign, power = "−" if centre > 0 else "+", name.removeprefix(base)
            digits = repr(abs(float(centre))).removesuffix(".0")
            names.append(f"({base} {sign} {digits}){power}")
        else:
            names.append(name)
    return tuple(names)


def distant_centres(a: Array) -> Array:
    """Return a round number amid each column that lies far from zero, and 0 for the others."""
    ranges, found = np.ptp(a, axis=0), np.zeros(a.shape[1])
    for column in np.flatnonzero((ranges > 0) & (np.abs(a[0]) > _DISTANT * ranges)):
        found[column] = _round_middle(a[:, column])
    return found


def _round_middle(values: Array) -> float:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return 0.0
    return round(low / 2 + high / 2, -math.floor(math.log10((high / 2 - low / 2) / 2)))
