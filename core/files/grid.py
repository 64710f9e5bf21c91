"""A table's numbers, gathered block by block into one array."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.files.limits import MAX_NUMBERS

_ROOM = 1.06
"""For later rows that are shorter than those so far."""


class Block(NamedTuple):
    """Some rows of the columns that hold numbers."""

    places: list[int]
    values: Array


class Grid:
    """Sized by a forecast, so that no block need be kept. Memory never written to costs nothing."""

    def __init__(self, width: int) -> None:
        self.height = 0
        self._store = np.empty((1 + width, 0))
        """Ones, then each column that has had numbers."""
        self._slots: dict[int, int] = {}
        """By the column's place in the table."""

    def add(self, block: Block, share: float) -> None:
        """`share` is how much of the text has been read, with this block."""
        end = self.height + len(block.values)
        if end > self._store.shape[1]:
            # The first block is too small to forecast from, and is often the only one.
            self._make_room(end, int(_ROOM * end / share) if self.height else end)
        for place in block.places:
            if place not in self._slots:
                self._slots[place] = slot = 1 + len(self._slots)
                self._store[slot, : self.height] = np.nan
        new_rows = self._store[:, self.height : end]
        new_rows[self._slots_of(block.places)] = block.values.T
        new_rows[self._slots_of([*self._slots.keys() - block.places])] = np.nan
        self.height = end

    def finished(self, places: list[int]) -> Array:
        """These columns, side by side. Ones lie before them, so that A is often no copy."""
        used = 1 + len(self._slots)
        packed = self._store.ravel()[: used * self.height].reshape(used, self.height)
        packed[0] = 1
        for slot in range(1, used):
            packed[slot] = self._store[slot, : self.height]
        return (packed[1:] if places == [*self._slots] else packed[self._slots_of(places)]).T

    def _slots_of(self, places: list[int]) -> list[int]:
        return [self._slots[place] for place in places]

    def _make_room(self, needed: int, forecast: int) -> None:
        filled = np.s_[1 : 1 + len(self._slots), : self.height]
        width = len(self._store)
        larger = np.empty((width, max(needed, min(forecast, MAX_NUMBERS // (width - 1)))))
        larger[filled] = self._store[filled]
        self._store = larger
