"""Classical conjugate gradient on the 200×200 Poisson grid."""

from collections import deque
from functools import partial

import numpy as np
from fixtures.cases import poisson
from harness import Row, race
from scipy.sparse.linalg import cg

import descent_lab as dl
from descent_lab.core.running import driver

norm = np.linalg.norm
STEPS = 266


def measured_cg(a, b, exact):
    """SciPy's, recording the objective, gap, gradient norm, relative change and error."""
    history, last = [], np.zeros(len(b))

    def record(x):
        gradient, error = a @ x - b, x - exact
        change = norm(x - last) / (norm(last) or np.nan)
        gap = error @ (a @ error) / 2
        history.append((x @ (gradient - b) / 2, gap, norm(gradient), change, norm(error)))
        last[:] = x

    cg(a, b, rtol=0, maxiter=STEPS, callback=record)


def poisson_grid():
    a, b = poisson(200), np.ones(40_000)
    result = dl.run(a, b, system=True, solvers="conjugate-gradient", stop={"steps": STEPS})
    errors, trace = result.runs[0].error, result.recorded.entries[0].trace
    assert errors[-1] < 1e-6 * norm(result.exact.x) < errors[-2]
    stepper = trace.stepper
    ours, peer, whole, measured = race(
        lambda: deque(stepper.states_after(stepper.first_state(0 * b), 0, STEPS), 1),
        partial(cg, a, b, rtol=0, maxiter=STEPS),
        partial(driver.run, trace.setup, trace.solver, trace.rules),
        partial(measured_cg, a, b, result.exact.x),
        repeats=5,
    )
    name = "A step of conjugate gradient, 200×200 Poisson grid"
    yield Row(name, ours / STEPS, "SciPy's cg", peer / STEPS, 1)
    yield Row(f"{name}, measured", whole / STEPS, "cg with a callback", measured / STEPS)
    yield Row(f"{name}, measured", whole / STEPS, "SciPy's cg alone", peer / STEPS)


def rows():
    yield from poisson_grid()
