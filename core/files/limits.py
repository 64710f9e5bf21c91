"""The sizes past which data is refused, before any memory is set aside for it."""

import math
from collections.abc import Sequence

from descent_lab.core.basics.errors import InputError

MAX_NUMBERS = 250_000_000
MAX_BYTES = 8 * MAX_NUMBERS
MAX_TEXT_BYTES = 1_000_000_000
LONGEST_SIDE = 20_000_000
MAX_TABLE_COLUMNS = 20_000
LONGEST_LINE = 1_000_000
MAX_SHEET_CELLS = 25_000_000
MAX_ELEMENTS = 1_000_000
"""Of one cell or struct array, where each element is an array of its own."""
HIGHEST_DEGREE = 50


def check_count(what: str, count: int, unit: str, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"{what} has {count:,} {unit}, past the limit of {limit:,}. "
            "Save a smaller part of the data, and open that."
        )


def check_shape(what: str, shape: Sequence[int], stored: int | None = None) -> None:
    """`stored` is how many numbers are kept, where that is not all of them."""
    check_count(what, math.prod(shape) if stored is None else stored, "numbers", MAX_NUMBERS)
    check_count(what, max(shape, default=0), "rows or columns", LONGEST_SIDE)
