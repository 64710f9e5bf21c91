"""What the exact solve finds out about a least-squares problem."""

from dataclasses import dataclass
from typing import NamedTuple

from descent_lab.core.basics.arrays import Array, Matrix


class Reduced(NamedTuple):
    """A reduced problem has ½‖Ax − b‖² = ½‖matrix·x − target‖² + offset for all x.

    It is A and b themselves, or R and Qᵀb where those are cheaper. No part of it comes from x*.
    """

    matrix: Matrix
    target: Array
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Exact:
    """An exact solution is x*, with what is known of A and of how far x* can be trusted."""

    x: Array
    """The solution of least norm."""
    residual_norm: float
    reduced: Reduced
    largest_singular_value: float
    stiffest_direction: Array
    """The right singular vector of the largest singular value."""
    condition: float | None = None
    """σ₁/σᵣ of A as given, where r is the rank. None where the rank is unknown or 0."""
    rank: int | None = None
    """None where the problem is too large to tell."""
    row_space: Array | None = None
    """Where the rank is below n: orthonormal rows that span A's rows."""
    accuracy: float | None = None
    """Where x may not be right to the last digits: a bound on its relative error, at most 1."""
    factor: Array | None = None
    """Where A can be held densely: F, with as many rows as the rank, such that FᵀF = AᵀA."""
    inverse_factor: Array | None = None
    """Where A was factorised densely and its rank is n: F⁻¹, so that (AᵀA)⁻¹ = F⁻¹F⁻ᵀ."""
    shortest: bool = True
    """False where x has the least norm only for columns of unit length, because the rank is so
    unclear that shortening it in the given units would spoil the fit."""
