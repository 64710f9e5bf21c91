"""Chooses a Wolfe search's next trial, by the rules of Moré and Thuente (1994).

Each α is one of NumPy's floats, so that a degenerate curve gives NaN and not an exception.
"""

import math
from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    alpha: float
    height: float
    slope: float


def next_trial(
    low: Sample, high: Sample | None, new: Sample, is_lower: bool, pace: float
) -> tuple[float, Sample, Sample | None]:
    """Return the α to try next, the lowest sample, and any sample past the minimum from it.

    Until a minimum is bracketed, each stride is at most `pace` times the last.
    """
    if not (is_lower and math.isfinite(new.slope)):
        alpha, high = _after_overshoot(low, new), new
    elif new.slope * low.slope < 0:
        choices = _cubic_minimum(new, low), _secant_root(new, low)
        alpha, low, high = max(choices, key=lambda each: abs(each - new.alpha)), new, low
    elif high is None:
        return _extrapolated(low, new, pace), new, None
    else:
        alpha, low = _further_in(low, new, high), new
    if not min(low.alpha, high.alpha) < alpha < max(low.alpha, high.alpha):
        alpha = low.alpha + (high.alpha - low.alpha) / pace
    return alpha, low, high


def _after_overshoot(low: Sample, new: Sample) -> float:
    width = new.alpha - low.alpha
    quadratic = low.alpha + low.slope / ((low.height - new.height) / width + low.slope) / 2 * width
    cubic = _cubic_minimum(low, new)
    is_nearer = abs(cubic - low.alpha) <= abs(quadratic - low.alpha)
    return cubic if is_nearer else (cubic + quadratic) / 2


def _extrapolated(low: Sample, new: Sample, pace: float) -> float:
    stride = new.alpha - low.alpha
    furthest, cubic = new.alpha + pace * stride, _cubic_minimum(new, low)
    if abs(new.slope) >= abs(low.slope) or not cubic > new.alpha:
        return furthest
    return min(max(cubic, _secant_root(new, low), new.alpha + 1.1 * stride), furthest)


def _further_in(low: Sample, new: Sample, high: Sample) -> float:
    if abs(new.slope) >= abs(low.slope):
        return _cubic_minimum(new, high)
    width = high.alpha - new.alpha
    choices = _cubic_minimum(new, low), _secant_root(new, low)
    shares = [(alpha - new.alpha) / width for alpha in choices]
    return new.alpha + min([0.66, *(share for share in shares if share > 0)]) * width


def _secant_root(one: Sample, other: Sample) -> float:
    return one.alpha + (other.alpha - one.alpha) * one.slope / (one.slope - other.slope)


def _cubic_minimum(one: Sample, other: Sample) -> float:
    """Return where the cubic through two samples is least, or NaN if it has no minimum."""
    width = other.alpha - one.alpha
    theta = 3 * (one.height - other.height) / width + one.slope + other.slope
    size = np.float64(max(abs(theta), abs(one.slope), abs(other.slope)))
    root = size * np.sqrt((theta / size) ** 2 - (one.slope / size) * (other.slope / size))
    gamma = np.copysign(root, width)
    share: float = (gamma - one.slope + theta) / (2 * gamma - one.slope + other.slope)
    return one.alpha + share * width
