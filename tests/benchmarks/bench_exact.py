"""The exact solution, with its rank and condition number."""

import tracemalloc
from functools import partial

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from fixtures.cases import gaussian, poisson
from harness import Row, longest_stall, race

from descent_lab.core.exact.auto import solve, solve_for_x
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.observations import Observations
from descent_lab.core.references.fit import Fit


def statistics(design):
    return Fit(design, design.system.exact.x).statistics


def plain(a):
    return a


def ill_conditioned(a):
    a[:, 1] = a[:, 0] + 1e-8 * a[:, 1]
    return a


def rank_deficient(a):
    a[:, 1] = a[:, 0]
    return a


DENSE = [
    (10, 2, plain, None),
    (50, 40, plain, None),
    (20_000, 1_000, plain, 2),
    (1_000_000, 50, plain, 5),
    (1_000, 1_000, plain, None),
    (500, 10_000, plain, None),
    (20_000, 1_000, ill_conditioned, None),
    (1_000_000, 50, ill_conditioned, None),
    (5_000, 500, rank_deficient, None),
    (3_000, 3_000, rank_deficient, 0.5),
]


def peak_megabytes(work):
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def second_differences(n):
    return scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))


SQUARE_SPARSE = {
    "5,000 tridiagonal": partial(second_differences, 5000),
    "200×200 Poisson grid": partial(poisson, 200),
}


def square_sparse_rows(name):
    a = scipy.sparse.csr_array(SQUARE_SPARSE[name]())
    b = np.random.default_rng(0).standard_normal(a.shape[0])
    works = (partial(work, a, b) for work in (solve_for_x, solve, scipy.sparse.linalg.spsolve))
    x_alone, everything, peer = race(*works, repeats=3)
    yield Row(f"x* alone, {name}", x_alone, "spsolve", peer, 0.5)
    yield Row(f"x* and the condition number, {name}", everything, "spsolve", peer, 0.5)


def dense_rows(m, n, kind, target, repeats):
    a, b = gaussian(m, n)
    name = f"{m:,}×{n:,} {kind.__name__.replace('_', '-')}".removesuffix(" plain")
    work = partial(solve, kind(a), b)
    ours, peer = race(work, partial(np.linalg.lstsq, a, b), repeats=repeats)
    yield Row(f"x*, {name}", ours, "NumPy's lstsq", peer, target)
    yield Row(f"{name}, on the worker", ours, stall=longest_stall(work))
    if target and m > n:
        yield Row(f"{name}, peak memory beside A", peak_megabytes(work), unit="MB")
        design = Design.of(Observations(a, b, ("x",) * a.shape[1], has_intercept=True))
        yield Row(f"{name}, statistics", *race(partial(statistics, design)))


def rows():
    for m, n, kind, target in DENSE:
        yield from dense_rows(m, n, kind, target, repeats=3 if m > 50 else 200)
    for name in SQUARE_SPARSE:
        yield from square_sparse_rows(name)
    random = np.random.default_rng(0)
    a = scipy.sparse.random_array((200_000, 50_000), density=1e-4, format="csr", rng=random)
    b = random.standard_normal(200_000)
    name, work = "200,000×50,000 with a million entries", partial(solve, a, b)
    ours, peer = race(work, partial(scipy.sparse.linalg.lsqr, a, b, atol=0, btol=0), repeats=2)
    yield Row(name, ours, "lsqr, for x alone", peer, stall=longest_stall(work))
    yield Row(f"{name}, peak memory beside A", peak_megabytes(work), unit="MB")
