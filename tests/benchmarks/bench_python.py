"""The functions of `descent_lab`, from the call to the answer."""

from functools import partial

import numpy as np
from bench_runs import plain_steepest_descent
from fixtures.cases import gaussian
from harness import Row, race

import descent_lab as dl


def lstsq(height, width, target=None):
    a, b = gaussian(height, width)
    ours, peer = partial(dl.lstsq, a, b), partial(np.linalg.lstsq, a, b)
    assert np.allclose(ours(), peer()[0])
    ours, peer = race(ours, peer, repeats=2 if a.size > 10**6 else 20)
    return Row(f"`dl.lstsq`, {height:,}×{width:,}", ours, "NumPy's lstsq", peer, target)


def run(height, width, steps, target=None):
    """Entries of one sign make steepest descent slow, so that it takes every step."""
    random = np.random.default_rng(0)
    a, b = random.random((height, width)), random.random(height)

    def ours():  # on a new b, or it would find the last arrays already read
        b[0] += 1e-9
        assert dl.run(a, b, stop={"steps": steps}).runs[0].steps == steps

    ours()
    repeats = 1 if a.size > 10**6 else 15
    mine, peer = race(ours, partial(plain_steepest_descent, a, b, steps), repeats=repeats)
    work = f"`dl.run`: x* and {steps:,} steps of steepest descent, {height:,}×{width:,}"
    return Row(work, mine, "NumPy loop", peer, target)


def rows():
    for case in (50, 40), (600, 600), (200, 3000), (20_000, 1000, 2), (1_000_000, 50, 2):
        yield lstsq(*case)
    for case in (50, 40, 30), (50, 40, 5000, 2), (400_000, 30, 30), (20_000, 1000, 300, 2):
        yield run(*case)
