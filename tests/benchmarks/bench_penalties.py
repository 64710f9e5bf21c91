"""x* for a new λ, as when it is dragged."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from fixtures.cases import Arrays
from harness import Row, race
from sklearn.linear_model import Lasso, Ridge

from descent_lab.core.basics.errors import quietly
from descent_lab.core.references.finding import find
from descent_lab.core.sources.penalty import Penalty

ROWS, COLUMNS = 20_000, 500
DRAG = np.geomspace(1, 0.6, 6)
"""Each move of a drag changes λ by about a tenth."""
PEERS = {
    "ridge": (lambda strength: Ridge(strength, fit_intercept=False), 50),
    "lasso": (lambda strength: Lasso(strength / ROWS, fit_intercept=False), 20),
}
"""For each penalty, scikit-learn's model and the lead over it that is aimed for."""


def data(correlation):
    random = np.random.default_rng(0)
    a = random.standard_normal((ROWS, COLUMNS)) + correlation * random.standard_normal((ROWS, 1))
    x = random.standard_normal(COLUMNS) * (random.random(COLUMNS) < 0.1)
    return a, a @ x + random.standard_normal(ROWS)


def compared(problem, key, first, words):
    refit, target = PEERS[key]
    ours, theirs = cycle(first * DRAG), cycle(first * DRAG)

    def solve():
        penalty = replace(Penalty(), **{key: next(ours)})
        return find(penalty.apply(problem, quietly)).reference().x

    def peer():
        return refit(next(theirs)).fit(problem.system.a, problem.system.b).coef_

    x = solve()
    assert np.linalg.norm(x - peer()) < 0.01 * np.linalg.norm(x)
    times = [race(solve, peer, repeats=1) for _ in DRAG[1:]]
    ours, theirs = np.median(times, axis=0)
    work = f"{ROWS:,} × {COLUMNS}, {words}, {key} with {np.count_nonzero(x)} not zero"
    return Row(work, ours, "scikit-learn refit", theirs, target)


def rows():
    for correlation, words in ((0, "independent columns"), (0.15, "correlated columns")):
        problem = Arrays(*data(correlation)).build(quietly)
        yield compared(problem, "ridge", 100, words)
        for strength in (2000, 150, 20):
            yield compared(problem, "lasso", strength, words)
