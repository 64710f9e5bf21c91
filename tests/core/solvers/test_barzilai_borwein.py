import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, traced

from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.sources.formula import Formula

BB = "barzilai-borwein"


@pytest.mark.parametrize("scale", [1, 1e100, 1e-100])
def test_it_follows_a_plain_loop_on_a_convex_quadratic(scale):
    a, b = gaussian(50, 30)
    x, g = np.zeros(30), -a.T @ b
    rate, expected = (g @ g) / np.sum((a @ g) ** 2), []
    for _ in range(26):
        expected.append(x)
        s = -rate * g
        y = a.T @ (a @ s)
        x, g, rate = x + s, g + y, (s @ y) / (y @ y)
    found = iterates(traced(Arrays(scale * a, scale * b), BB, rules={"steps": 25}))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


def test_it_outruns_steepest_descent_though_f_rises_on_the_way():
    trace, peer = (traced("course", n, rules={"error": 1e-6}) for n in (BB, "steepest-descent"))
    assert trace.outcome.name == "error"
    assert trace.steps < peer.steps / 3
    assert (np.diff(trace["objective"]) > 1e-6).any()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("surface", ["rosenbrock", "himmelblau", "saddle", "plateau", "hills"])
def test_it_finds_a_minimum_without_passing_its_recent_heights(surface, seed):
    trace = traced(surface, BB, start="random", seed=seed, rules={"steps": 1000, "error": 1e-6})
    heights = trace["objective"]
    assert trace.outcome.name == "error"
    assert all(heights[k] <= heights[max(0, k - 10) : k].max() for k in range(1, len(heights)))


def test_a_step_out_of_the_domain_is_replaced():
    source = Formula("x - log(x) + y^2")
    trace = traced(source, BB, start=(30.0, 1.0), rules={"steps": 200, "error": 1e-6})
    assert trace.outcome.name == "error"


def test_a_step_lost_in_rounding_does_not_end_the_run():
    assert traced("lauchli", BB, rules={"steps": 100})["error"][-1] < 1e-12


def test_the_explanation_says_how_the_step_was_chosen():
    trace = traced("quadratic", BB, rules={"steps": 2})
    first, second = (" ".join(explain_step(trace, step)) for step in (0, 1))
    assert r"\text{at}\; α = 1" in first
    assert r"\frac{Δx^\top Δg}{\|Δg\|^2} = 0.5" in second
