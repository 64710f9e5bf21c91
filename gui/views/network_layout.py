"""This module places the units and the edges of a network's diagram."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.core.basics.arrays import Array


def unit_places(sizes: tuple[int, ...], area: QRectF) -> list[Array]:
    """Return the pixels of each layer's units, in columns that fill the area."""
    xs = np.linspace(area.left(), area.right(), len(sizes))
    return [
        np.column_stack(
            [np.full(count, x), area.top() + area.height() * (np.arange(count) + 0.5) / count]
        )
        for x, count in zip(xs, sizes, strict=True)
    ]


def edges_between(places: list[Array]) -> Array:
    """Return the two ends of each edge, in the order of the weights in x."""
    pairs = (
        np.broadcast_arrays(before[None], after[:, None]) for before, after in pairwise(places)
    )
    return np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 2) for pair in pairs])
