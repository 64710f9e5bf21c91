"""Small mixes of a loss, penalties and constraints, judged by their optimality conditions.

DESCENT_LAB_MIXES sets how many there are.
"""

import os

import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear
from scipy.special import expit

from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.loss import Huber, Logistic, Loss
from descent_lab.core.problems.observations import Observations
from descent_lab.core.references.finding import find
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.penalty import Penalty

MIXES, BATCHES = int(os.environ.get("DESCENT_LAB_MIXES", 2000)), 8


class Mix:
    """Small whole numbers, as in homework, which make ties and repeated constraints common."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        rows, size = random.integers(4, 25), random.integers(1, 6)
        units = 10.0 ** random.integers(0, 4, size) if random.random() < 0.3 else 1
        self.a = np.c_[np.ones(rows), random.integers(-3, 6, (rows, size)) * units]
        self.names = ("intercept", *(f"v{j}" for j in range(1, size + 1)))
        self.loss = [Logistic(), Logistic(), Huber(1.0), Huber(0.01), Loss()][random.integers(5)]
        scores = self.a / abs(self.a).max(axis=0).clip(1) @ random.normal(0, 5, size + 1)
        self.b = (scores + random.standard_t(2, rows)).round()
        if not self.loss.is_of_residuals:
            self.b = np.r_[0, 1, self.b[2:] > 0].astype(float)
        self.w = random.integers(1, 5, rows) if random.random() < 0.3 else np.ones(rows)
        self.ridge, self.lasso = random.choice([0, 0, 0, 0.1, 5]), random.choice([0, 0, 0.5, 20])
        normals = random.choice([-1, 0, 0, 1, 2, 4], (random.integers(0, 4), size + 1))
        normals[:, 0] *= random.random() < 0.3
        normals = normals[normals.any(axis=1)]
        limits, signs = random.integers(-1, 3, len(normals)), random.choice(["<=", "<=", "="], 3)
        self.relations = [
            " ".join(f"{c:+}*{name}" for c, name in zip(normal, self.names, strict=True) if c)
            + f" {sign} {limit}"
            for normal, limit, sign in zip(normals, limits, signs, strict=False)
        ]
        equal = signs[: len(normals)] == "="
        self.normals, self.limits = np.r_[normals, -normals[equal]], np.r_[limits, -limits[equal]]
        self.bounds = [(), (), ("0,inf",), ("-1,2",)][random.integers(4)]
        for ends in self.bounds:
            for sign, end in zip((-1, 1), map(float, ends.split(",")), strict=True):
                if np.isfinite(end):
                    self.normals = np.r_[self.normals, sign * np.eye(size + 1)[1:]]
                    self.limits = np.r_[self.limits, np.full(size, sign * end)]

    def problem(self):
        data = Observations(
            self.a, self.b, self.names, "y", True, True, scales=self.w**0.5, loss=self.loss
        )
        plain = Fitting(Design.of(data))
        penalised = Penalty(float(self.ridge), float(self.lasso)).apply(plain, quietly)
        return Constraints(self.bounds, tuple(self.relations)).apply(penalised, quietly)

    def is_separable(self):
        if self.loss.is_of_residuals or self.ridge or self.lasso:
            return False
        sizes = abs(self.a).max(axis=0).clip(1)
        wrong = self.a / sizes * (1 - 2 * self.b)[:, None]
        normals = self.normals / sizes
        rising = np.r_[wrong, normals / abs(normals).max(axis=1, keepdims=True)]
        return linprog(wrong.sum(axis=0), rising, np.zeros(len(rising)), bounds=(-1, 1)).fun < -1e-6

    def imbalance(self, x):
        """Return what no subgradient and no multipliers can cancel, as a share of the pulls."""
        roots, counted = self.w**0.5, np.arange(len(x)) > 0
        pulls = self.w * (expit(self.a @ x) - self.b)
        if self.loss.is_of_residuals:
            limit = self.loss.threshold
            pulls = roots * np.clip(roots * (self.a @ x - self.b), -limit, limit)
        gradient = pulls @ self.a + counted * (self.ridge * x + self.lasso * np.sign(x))
        kinks = self.lasso * np.eye(len(x))[counted & (x == 0) & (self.lasso > 0)]
        slacks = (self.limits - self.normals @ x) / (1 + abs(self.normals) @ abs(x))
        assert (slacks > -1e-12).all()
        active, sizes = self.normals[slacks < 1e-12], np.linalg.norm(self.a, axis=0).clip(1)
        pushes, gradient = np.r_[kinks, active].T / sizes[:, None], gradient / sizes
        if pushes.size:
            ends = np.repeat([[-1, 0], [1, np.inf]], [len(kinks), len(active)], axis=1)
            gradient += pushes @ lsq_linear(pushes, -gradient, ends, "bvls", tol=1e-15).x
        return np.linalg.norm(gradient) / (1 + np.linalg.norm(pulls) + self.lasso)


def check(seed):
    mix = Mix(seed)
    try:
        minima = find(mix.problem())
    except InputError as error:
        assert "contradict" in str(error)
        return
    reference = minima.reference()
    assert (reference is None) == minima.is_separable == mix.is_separable(), seed
    if reference:
        assert reference.kind == "exact" or reference.objective < 1e-90, seed
        assert mix.imbalance(reference.x) < 1e-9, seed


@pytest.mark.sweep
@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_convex_problem_that_has_a_minimum_gets_it(batch):
    for seed in range(batch, MIXES, BATCHES):
        check(seed)
