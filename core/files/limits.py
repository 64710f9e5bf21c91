"""Refuses files that are damaged, or too large, before memory is set aside for them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files.naming import excerpt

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

Unit = Literal["numbers", "bytes", "characters", "cells", "columns", "elements", "side"]


def check_count(what: str, count: int, unit: Unit, limit: int) -> None:
    """Refuse a count that is past its limit. `what` is the subject of the message."""
    if count <= limit:
        return
    amounts = {
        "numbers": trn("{count:,} number", "{count:,} numbers", count),
        "bytes": trn("{count:,} byte", "{count:,} bytes", count),
        "characters": trn("{count:,} character", "{count:,} characters", count),
        "cells": trn("{count:,} cell", "{count:,} cells", count),
        "columns": trn("{count:,} column", "{count:,} columns", count),
        "elements": trn("{count:,} element", "{count:,} elements", count),
        "side": trn("{count:,} row or column", "{count:,} rows or columns", count),
    }
    raise InputError(
        tr(
            "{what} has {amount}, past the limit of {limit:,}. "
            "Save a smaller part of the data, and open that.",
            what=what,
            amount=amounts[unit],
            limit=limit,
        )
    )


def check_shape(what: str, shape: Sequence[int], stored: int | None = None) -> None:
    """Refuse an array that is too large. A sparse one gives how many numbers it has `stored`."""
    check_count(what, math.prod(shape) if stored is None else stored, "numbers", MAX_NUMBERS)
    check_count(what, max(shape, default=0), "side", LONGEST_SIDE)


def check_file_numbers(count: int) -> None:
    check_count(tr("The file"), count, "numbers", MAX_NUMBERS)


def check_unpacked_bytes(count: int) -> None:
    check_count(tr("The unpacked file"), count, "bytes", MAX_BYTES)


def check_text(size: int) -> None:
    check_count(tr("The text"), size, "bytes", MAX_TEXT_BYTES)


class DamagedFileError(InputError):
    def __init__(self, detail: str) -> None:
        super().__init__(
            tr(
                "The file is cut short or damaged ({detail}). Save or copy it again.",
                detail=excerpt(detail, 160),
            )
        )


@contextmanager
def damage_reported() -> Iterator[None]:
    """Report a failure to parse as damage to the file.

    Each library meets a damaged file with errors of its own. Wrap only the call that parses, so
    that a bug in the code around it is not blamed on the user's data.
    """
    try:
        yield
    except (InputError, Cancelled, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise DamagedFileError(str(error) or type(error).__name__) from error
