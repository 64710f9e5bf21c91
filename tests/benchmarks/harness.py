"""Timing against a peer. A `bench_*.py` module has a `rows()` that yields `Row`s."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    """The least peer/ours that is aimed for."""
    unit: str = "s"
    stall: float | None = None
    """The longest that the interface thread was held, in seconds."""


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(*contestants, repeats=5):
    """The best time of each, taken in turns so that a busy machine slows all alike."""
    rounds = [[seconds(work) for work in contestants] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
