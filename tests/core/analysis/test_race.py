"""Costs, rates of convergence, and the lessons on methods."""

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, performed, traced, traces

from descent_lab.core.analysis.advice import first_run, suited_solvers
from descent_lab.core.analysis.theory import EVALUATIONS, PASSES, cost, expected_rate, observed_rate
from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.examples import example
from descent_lab.core.solvers.base import Order
from descent_lab.core.sources.formula import Formula


def test_a_batch_costs_its_share_of_a_pass_and_a_hessian_one_evaluation_for_each_unknown():
    runs = [Run("gradient-descent", {"batch_size": size}) for size in (1, 8, 0)]
    found = traces(Arrays(*gaussian(40, 3)), *runs, rules={"steps": 9})
    assert [cost(trace, PASSES, 9) for trace in found] == [0.25, 2, 10]
    newton = traced("rosenbrock", Run("newton", {"line_search": "none"}), rules={"steps": 3})
    assert cost(newton, EVALUATIONS, 3) == 4 + 3 * 2


@pytest.mark.parametrize(
    ("run", "factor"),
    [
        (Run("gradient-descent", {"learning_rate": 0.05}), 0.95**2),
        (Run("steepest-descent"), (9 / 11) ** 2),
        (Run("momentum", {"learning_rate": 0.1, "momentum": 0.9}), 0.9),
        (Run("momentum", {"learning_rate": 0.01, "momentum": 0.5, "nesterov": True}), 0.96),
    ],
)
def test_the_rate_seen_is_theorys_in_the_worst_case(run, factor):
    trace = traced(Formula("0.5x^2 + 5y^2"), run, start=(10, 1), rules={"steps": 400})
    assert expected_rate(trace) == pytest.approx(factor, rel=1e-3)
    assert observed_rate(trace) == pytest.approx(factor, rel=1e-2)


def test_faster_than_linear_is_named_only_where_it_holds():
    newton, bfgs = traces("rosenbrock", Run("newton", {"line_search": "armijo"}), "bfgs")
    assert (expected_rate(newton), expected_rate(bfgs)) == (Order.QUADRATIC, Order.SUPERLINEAR)
    assert isinstance(observed_rate(newton), Order) and observed_rate(bfgs) == Order.SUPERLINEAR
    flat = traced(Formula("x^4 + y^4"), Run("newton", {"line_search": "none"}), start=(1, 2))
    assert expected_rate(flat) is None
    assert observed_rate(flat) == pytest.approx((2 / 3) ** 4, rel=0.05)


def test_suggestions_follow_the_problem():
    assert suited_solvers(performed("course").setup)[0] == "steepest-descent"
    assert "bfgs" in suited_solvers(performed("rosenbrock", rules={"steps": 1}).setup)
    network = performed("backprop", rules={"steps": 1}).setup
    assert "adam" in suited_solvers(network)
    assert network.obstacle(first_run(network, "conjugate-gradient")) is None


def test_lesson_on_damping():
    pure, damped = traces("newton-damping")
    assert iterates(pure)[:, 0] == pytest.approx(
        [(-1.1) ** 3**k * (-1) ** (k + 1) for k in range(5)]
    )
    assert damped["error"][-1] < 1e-6
    assert all(t["error"][-1] < 1e-6 for t in traces("newton-damping", start=(0.8, -0.7)))


def test_lesson_on_backtracking():
    gentler = example("backtracking").with_setting(0, "shrink", 0.95).runs[0]
    usual, more = (len(traced("backtracking", *runs).state(1).trials) for runs in ((), [gentler]))
    assert 3 <= usual < more / 3


def test_lesson_on_bfgs():
    trace = traced("bfgs")
    objective = trace.setup.problem.objective
    first, last = (trace.solver.model_hessian(objective, trace.state(k)) for k in (0, 2))
    assert np.array_equal(first, np.eye(2))
    assert last == pytest.approx(objective.hessian(trace.setup.start))
    assert trace["error"][2] < 1e-12


def test_lesson_on_a_decaying_rate():
    late = example("decaying-rate").with_setting(1, "period", 10_000).runs[1]
    found = [*traces("decaying-rate"), traced("decaying-rate", late)]
    constant, decaying, too_late = (trace["gap"][-100:].mean() for trace in found)
    assert decaying < constant / 100 < too_late / 30
