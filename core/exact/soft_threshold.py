"""The two formulas by which solvers meet the kinks of Σwⱼ|xⱼ|."""

from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array


def shrink(values: Array, by: Any) -> Array:
    """Move each value toward zero by that much, which is called soft thresholding."""
    shrunk: Array = values - np.minimum(np.maximum(values, -by), by)
    return shrunk


def shortest_subgradient(x: Array, gradient: Array, weights: Any) -> Array:
    """Return the shortest subgradient of f + Σwⱼ|xⱼ|, which is zero just at its minimum."""
    return np.where(x == 0, shrink(gradient, weights), gradient + weights * np.sign(x))
