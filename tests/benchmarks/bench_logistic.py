"""Logistic regression's x*, beside statsmodels' Newton's method."""

import numpy as np
import statsmodels.api
from harness import Row, race
from scipy.special import expit

from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.loss import Logistic
from descent_lab.core.problems.observations import Observations
from descent_lab.core.references.finding import find


def rows():
    random = np.random.default_rng(0)
    a = random.standard_normal((20_000, 100))
    a[:, 0] = 1
    b = 1.0 * (random.random(len(a)) < expit(a @ random.normal(0, 0.3, 100)))
    data = Observations(
        a, b, tuple(map(str, range(100))), has_intercept=True, levels=("0", "1"), loss=Logistic()
    )

    def ours():
        minima = find(Fitting(Design.of(data)))
        return minima.fit_at(minima.reference().x)

    def theirs():
        return statsmodels.api.Logit(b, a).fit(disp=False)

    assert np.allclose(ours().x, theirs().params, rtol=1e-9, atol=0)
    assert np.allclose(ours().statistics.standard_errors, theirs().bse, rtol=1e-9, atol=0)
    alone, with_errors, peer = race(
        ours, lambda: ours().statistics.standard_errors, lambda: theirs().bse
    )
    yield Row("Logistic x*, 20,000×100", alone, "statsmodels Logit", peer, 2)
    yield Row("The same with standard errors", with_errors, "statsmodels Logit", peer)
