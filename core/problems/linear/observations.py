"""This module holds the numbers that are fitted, wherever they came from."""

from dataclasses import dataclass

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, polynomial_columns
from descent_lab.core.basics.language import Words


@dataclass(frozen=True, eq=False)
class Observations:
    """Observations are A and b with their names. They may be shared, so nothing writes to them."""

    a: Matrix
    b: Array
    names: tuple[str, ...]
    """One for each column of `a`."""
    target_name: str = "b"
    has_intercept: bool = False
    """Whether `a` has a nonzero constant column, added or its own."""
    adds_intercept: bool = False
    """Whether the first column of `a` is one of ones that the data did not have."""
    predictor: Array | None = None
    """t, where the columns of `a` are its powers."""
    predictor_name: str = ""
    degree: int = 1
    notices: tuple[Words, ...] = ()
    model: str = ""
    """What is fitted, such as "mpg against weight and year, with an intercept"."""
    is_target_a_guess: bool = False
    """Whether b was taken only for being last among three or more columns."""

    def columns_at(self, predictor: Array) -> Array:
        """Return the rows of A for other values of the single predictor."""
        return polynomial_columns(predictor, self.degree, self.adds_intercept)

    def intercept_column(self) -> int | None:
        """Find the first column that is a nonzero constant."""
        if not self.has_intercept:
            return None
        if self.adds_intercept:
            return 0
        lowest, highest = self.a.min(axis=0), self.a.max(axis=0)
        if not isinstance(self.a, np.ndarray):
            lowest, highest = lowest.toarray(), highest.toarray()
        return int(np.argmax((lowest == highest) & (lowest != 0)))
