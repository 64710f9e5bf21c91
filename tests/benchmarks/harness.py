"""Timing against a peer. A `bench_*.py` module has a `rows()` that yields `Row`s."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np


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


class Clocks:
    """What is timed: by default, the time that passes."""

    work = interface = time.perf_counter

    @classmethod
    def count_processor_time(cls):
        """Leave out the time that a busy machine spends on other programs."""
        cls.work = lambda: time.process_time() + sum(os.times()[2:4])  # with that of children
        cls.interface = time.thread_time


def seconds(work):
    began = Clocks.work()
    work()
    return Clocks.work() - began


def race(*contestants, repeats=5):
    """The best time of each, taken in turns so that a busy machine slows all alike."""
    rounds = [[seconds(work) for work in contestants] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def longest_stall(work):
    """The longest that this thread waits to run while another does the work."""
    with ThreadPoolExecutor(1) as pool:
        times = [time.perf_counter()]
        job = pool.submit(work)
        while not job.done():
            time.sleep(0.001)
            times.append(time.perf_counter())
        job.result()
    return float(np.diff(times).max(initial=0))
