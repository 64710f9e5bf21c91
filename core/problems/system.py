"""A and b with their exact solution, for the views that draw them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm, norms, squares
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.exact.result import Exact


@dataclass(frozen=True, eq=False)
class LinearSystem:
    a: Matrix
    b: Array
    exact: Exact

    @property
    def facts(self) -> tuple[Words, ...]:
        """Describe the size, the rank and the condition number, where they are known."""
        rank, condition = self.exact.rank, self.exact.condition
        facts: list[Words] = [f"{self.a.shape[0]:,} × {self.a.shape[1]:,}"]
        if rank is not None:
            facts.append(tr_lazy("rank {rank:,}", rank=rank))
        if condition == math.inf:
            facts.append(tr_lazy("condition above 1e308"))
        elif condition is not None:
            facts.append(tr_lazy("condition {condition}", condition=number(condition, 4)))
        return tuple(facts)

    @property
    def singular_values(self) -> tuple[float, float]:
        """Return the least that is not zero, or 0 if that is unknown, and the greatest."""
        largest, condition = self.exact.largest_singular_value, self.exact.condition
        return largest / condition if condition else 0.0, largest

    def greatest_curvature(self, batch_size: int | None) -> float:
        """Return the greatest curvature of ½‖Ax − b‖², or a bound on that of any batch."""
        a, largest = self.a, self.exact.largest_singular_value
        if not batch_size:
            return largest * largest
        # A batch stands for all the rows, so one long row can make it far stiffer.
        lengths = squares(a) if isinstance(a, np.ndarray) else a.power(2).sum(axis=1)
        return largest * largest + float(lengths.max()) * len(lengths) / batch_size

    def images(self, xs: Array) -> Array:
        """Return each Ax, turned so as to have as few components as A's reduced form has rows."""
        return np.asarray(self.exact.reduced.matrix @ xs.T).T

    @cached_property
    def projection(self) -> Array:
        """Return Ax*, the projection of b on the range of A."""
        return self.images(self.exact.x)

    def image_coordinates(self, xs: Array) -> Array:
        """Return each Ax as its part along Ax*, and the length of the rest."""
        images, best = self.images(xs), self.projection
        axis = best / (norm(best) or 1.0)
        along = images @ axis
        return np.column_stack([along, norms(images - np.outer(along, axis))])
