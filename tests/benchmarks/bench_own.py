"""The user's own generator, against the same one in their own loop with the same three measures."""

from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
from fixtures.cases import Arrays, gaussian
from harness import Row, race

from descent_lab.core.experiment.description import Experiment
from descent_lab.core.experiment.user_runs import function_run
from descent_lab.core.running import results

CASES = (
    (3, 2, 20_000),
    (50, 40, 30),
    (50, 40, 1000),
    (50, 40, 20_000),
    (2000, 500, 200),
    (200, 5000, 200),
)


def on_the_gradient(problem, x, rate=1e-5):
    while True:
        x = x - rate * problem.grad(x)
        yield x


def on_a_and_b(problem, x, rate=1e-5):
    a, b = problem.A, problem.b
    while True:
        x = x - rate * (a.T @ (a @ x - b))
        yield x


def own_loop(solver, a, b, reference, steps):
    problem = SimpleNamespace(A=a, b=b, grad=lambda x: a.T @ (a @ x - b))
    best, basis, last, record = reference.x, reference.row_space, np.zeros(a.shape[1]), []
    for x in islice(solver(problem, last), steps):
        residual = a @ x - b
        change = np.linalg.norm(x - last) / (np.linalg.norm(last) or 1)
        # Where solutions are many, the error is the distance to the nearest.
        error = np.linalg.norm(x - best if basis is None else basis @ (x - best))
        record.append((0.5 * residual @ residual, change, error))
        last = x
    return record


def row(solver, height, width, steps):
    a, b = gaussian(height, width)
    solved = results.perform(Experiment(Arrays(a, b), (), {"steps": steps}))
    experiment = replace(solved.experiment, runs=(function_run(solver),))

    def ours():
        assert results.finish(results.prepare(experiment, solved)).steps == steps

    mine, theirs = race(ours, lambda: own_loop(solver, a, b, solved.setup.reference, steps))
    work = (
        f"A generator's {steps:,} steps {solver.__name__.replace('_', ' ')}, {height:,}×{width:,}"
    )
    return Row(work, mine, "their loop", theirs, 1 / 1.5)


def rows():
    for case in CASES:
        for solver in (on_the_gradient, on_a_and_b):
            yield row(solver, *case)
